package dev.bellows.shuffle;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.sales;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.GlobalLimitExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class FitShufflesToInputTest {
  /** Four for each of the two cores. */
  private static final int FEW = 8;

  private static final int DEFAULT = 200;

  private final RuleFixture rule =
      RuleFixture.of(RuleName.FitShufflesToInput)
          .with("spark.bellows.excludedRules", "FinishInOneTask")
          .with("spark.sql.shuffle.partitions", RuleFixture.UNSET)
          .with("spark.sql.autoBroadcastJoinThreshold", "-1");

  /** The later joins are planned again after the first sides have started. */
  @Test
  void givesEveryShuffleFewPartitionsAndAddsNone() {
    Result result =
        rule.on(
                spark ->
                    sales(spark)
                        .join(sales(spark).where("shop = 1").select("customer"), "customer", "semi")
                        .join(customers(spark), "customer")
                        .groupBy("city")
                        .count()
                        .orderBy("count"))
            .applies();
    assertThat(partitions(result.frame()))
        .containsOnly(FEW)
        .hasSameSizeAs(partitions(result.stockFrame()));
    assertThat(partitions(result.stockFrame())).containsOnly(DEFAULT);
  }

  @Test
  void growsWithTheInput() {
    Result result =
        rule.on(spark -> spark.range(1L << 27).where("id < 0").groupBy(expr("id % 2")).count());
    assertThat(result.applies().decisions())
        .extracting(Decision::evidence)
        .containsExactly("it reads at most 1024.0 MiB; 32 partitions in place of 200");
  }

  @Test
  void aSubqueryStillSharesItsStage() {
    Result result =
        rule.on(
            spark -> {
              sales(spark)
                  .groupBy("shop")
                  .sum("amount")
                  .toDF("shop", "total")
                  .createOrReplaceTempView("totals");
              return spark.sql(
                  """
                  SELECT shop, total - (SELECT min(total + shop) FROM totals) FROM totals
                  UNION ALL SELECT 0, count(*) FROM range(50000000) WHERE id < 0""");
            });
    assertThat(result.applies().frame().queryExecution().executedPlan().toString())
        .contains("ReusedExchange");
  }

  @Test
  void keepsDynamicPartitionPruning() {
    String byQuarter = Folders.fresh("by_quarter").toString();
    sales(Sessions.stock()).write().partitionBy("quarter").parquet(byQuarter);
    Result result =
        rule.on(
            spark ->
                spark
                    .read()
                    .parquet(byQuarter)
                    .join(
                        sales(spark).where("id < 9").select("quarter").distinct().hint("broadcast"),
                        "quarter")
                    .groupBy("shop")
                    .count());
    assertThat(result.applies().frame().queryExecution().executedPlan().toString())
        .contains("SubqueryBroadcast")
        .doesNotContain("dynamicpruningexpression(true)");
  }

  @Test
  void anOffsetStillGetsItsRowsInOrder() {
    Result result =
        rule.on(
            spark ->
                sales(spark)
                    .orderBy("id")
                    .offset(19_990)
                    .select("shop")
                    .union(customers(spark).select("customer"))
                    .groupBy("shop")
                    .count());
    assertThat(beneathLimit(result.applies().frame())).isEqualTo(beneathLimit(result.stockFrame()));
  }

  private static List<String> beneathLimit(Dataset<Row> frame) {
    return Result.operators(Result.executed(frame, GlobalLimitExec.class).get(0))
        .filter(step -> step instanceof SortExec || step instanceof ShuffleExchangeExec)
        .map(SparkPlan::nodeName)
        .toList();
  }

  @Test
  void aCacheKeepsTheDefault() {
    rule.on(spark -> sales(spark).groupBy("shop").count().cache().groupBy("count").count())
        .doesNotApply();
  }

  @ParameterizedTest
  @CsvSource({
    "spark.sql.shuffle.partitions, 200",
    "spark.sql.adaptive.coalescePartitions.initialPartitionNum, 200",
    "spark.sql.adaptive.coalescePartitions.enabled, false",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes, 1m",
    "spark.sql.adaptive.enabled, false",
    "spark.bellows.minBytes, 16m",
    "spark.bellows.dryRun, true"
  })
  void leavesWhatTheUserSet(String key, String value) {
    Result result = rule.with(key, value).on(spark -> sales(spark).groupBy("shop").count());
    assertThat(partitions(result.doesNotApply().frame())).containsOnly(DEFAULT);
  }

  static Stream<RuleFixture.Program> unboundedOrPlaced() {
    return Stream.of(
        spark -> Tables.opaque(sales(spark)),
        spark -> sales(spark).repartition(expr("shop")),
        spark -> sales(spark).selectExpr("shop", "explode(array(1, 2))"),
        spark -> sales(spark).crossJoin(spark.range(2).toDF("n").hint("broadcast")),
        spark -> sales(spark).select("shop").distinct().where("spark_partition_id() = 0"));
  }

  @ParameterizedTest
  @MethodSource("unboundedOrPlaced")
  void leavesAQueryWhoseInputSaysTooLittle(RuleFixture.Program rows) {
    rule.on(spark -> rows.apply(spark).groupBy("shop").count()).doesNotApply();
  }

  private static List<Integer> partitions(Dataset<Row> frame) {
    return Result.executed(frame, ShuffleExchangeExec.class).stream()
        .map(shuffle -> shuffle.outputPartitioning().numPartitions())
        .toList();
  }
}
