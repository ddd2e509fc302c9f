package dev.bellows.shuffle;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.sales;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class FinishInOneTaskTest {
  private final RuleFixture rule = RuleFixture.of(RuleName.FinishInOneTask);

  private static Dataset<Row> totals(SparkSession spark) {
    return sales(spark).groupBy("shop", "customer").count();
  }

  @Test
  void theLastStepsNeedNoShuffleAndKeepTheirOrder() {
    Result result =
        rule.on(
                spark ->
                    totals(spark)
                        .withColumn("rank", expr("rank() OVER (PARTITION BY shop ORDER BY count)"))
                        .groupBy("rank")
                        .sum("count")
                        .orderBy(expr("-rank")))
            .applies();
    assertThat(result.frame().collectAsList()).isEqualTo(result.stockFrame().collectAsList());
    assertThat(shuffles(result.frame())).isOne();
    assertThat(shuffles(result.stockFrame())).isEqualTo(4);
  }

  static Stream<RuleFixture.Program> largeOrPlaced() {
    return Stream.of(
        spark -> spark.range(300_000).groupBy(expr("-id")).count().groupBy("count").count(),
        spark -> totals(spark).selectExpr("explode(array(1, count)) AS n").orderBy("n"),
        spark -> totals(spark).join(customers(spark).hint("broadcast"), "customer").orderBy("city"),
        spark -> totals(spark).groupBy("shop").count().repartition(4, expr("shop")),
        spark -> sales(spark).repartition(3).selectExpr("max(sha1(string(id)))"),
        spark -> totals(spark).orderBy("count").cache());
  }

  @ParameterizedTest
  @MethodSource("largeOrPlaced")
  void leavesRowsThatMayBeManyOrThatTheUserPlaced(RuleFixture.Program program) {
    rule.on(program).doesNotApply();
  }

  @ParameterizedTest
  @CsvSource({
    "spark.sql.adaptive.coalescePartitions.enabled, false",
    "spark.sql.adaptive.coalescePartitions.minPartitionSize, 1k",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes, 1m",
    "spark.bellows.minBytes, 16m"
  })
  void leavesWhatTheUserSet(String key, String value) {
    rule.with(key, value).on(spark -> totals(spark).orderBy("count")).doesNotApply();
  }

  @Test
  void declinesBeneathAPartitionId() {
    rule.on(spark -> totals(spark).groupBy("shop").count().where("spark_partition_id() >= 0"))
        .declines(Reason.PLACEMENT_MATTERS);
  }

  @Test
  void declinesAtACheck() {
    rule.on(spark -> totals(spark).where("assert_true(count > 0) IS NULL").orderBy("count"))
        .declines(Reason.USER_CHECK);
    rule.on(spark -> totals(spark).orderBy("count").observe("seen", expr("count(*)")))
        .declines(Reason.USER_CHECK);
  }

  private static int shuffles(Dataset<Row> frame) {
    return Result.executed(frame, ShuffleExchangeExec.class).size();
  }
}
