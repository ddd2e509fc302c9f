package dev.bellows.chain;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Driver;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.RuleFixture.Program;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.window.WindowExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GroupWindowsByKeyTest {
  private final RuleFixture rule =
      RuleFixture.of(RuleName.GroupWindowsByKey)
          .with("spark.bellows.excludedRules", "FinishInOneTask");

  @ParameterizedTest
  @ValueSource(strings = {"a;b;c", "a;to_date(ts);b + 1"})
  void alternatingKeysShareShufflesSortsAndOperators(String keys) {
    Result result = rule.on(spark -> alternate(rows(spark), keys, 12)).applies();
    assertThat(Result.executed(result.frame(), ShuffleExchangeExec.class)).hasSize(3);
    assertThat(Result.executed(result.frame(), SortExec.class)).hasSize(3);
    assertThat(Result.executed(result.frame(), WindowExec.class)).hasSize(3);
  }

  @Test
  void servesOneComputedKey() {
    Result result = rule.on(spark -> alternate(rows(spark), "to_date(ts)", 4)).applies();
    assertThat(Result.executed(result.frame(), ShuffleExchangeExec.class)).hasSize(1);
  }

  @Test
  void leavesWindowAfterTheOneThatItReads() {
    rule.on(
            spark ->
                alternate(rows(spark), "a;b", 2)
                    .withColumn("x", expr("sum(w1) OVER (PARTITION BY a ORDER BY id)")))
        .doesNotApply();
  }

  @Test
  void leavesRankingUnderItsFilter() {
    Result result =
        rule.on(
                spark ->
                    alternate(rows(spark), "a;b", 4)
                        .withColumn("r", expr("row_number() OVER (PARTITION BY a ORDER BY id)"))
                        .where("r = 1"))
            .applies();
    assertThat(result.frame().queryExecution().optimizedPlan().toString())
        .contains("WindowGroupLimit");
  }

  @Test
  void keepsTiesThatTheUserOrdered() {
    rule.on(
            spark ->
                rows(spark)
                    .coalesce(1)
                    .withColumn("x", expr("row_number() OVER (PARTITION BY a ORDER BY c)"))
                    .withColumn("y", expr("row_number() OVER (PARTITION BY b ORDER BY c)"))
                    .withColumn("z", expr("collect_list(id) OVER (PARTITION BY a ORDER BY c)")))
        .declines(GroupWindowsByKey.ALREADY_PLACED);
  }

  @Test
  void leavesLastWindowsOrderToWhatFollowsWithoutShuffle() {
    Program newestFirst =
        spark ->
            alternate(rows(spark), "a;b", 4)
                .withColumn("z", expr("sum(id) OVER (PARTITION BY a ORDER BY id DESC)"));
    rule.on(
            spark ->
                newestFirst
                    .apply(spark)
                    .groupBy("a")
                    .agg(expr("first(z)"), expr("max(w0 + w1 + w2 + w3)")))
        .applies();
    rule.on(
            spark ->
                newestFirst
                    .apply(spark)
                    .withColumn("r", expr("row_number() OVER (PARTITION BY a ORDER BY c)"))
                    .where("r * 2 = 2"))
        .applies();
  }

  @Test
  void keepsTiesWhereTheInputsKeySparesEveryShuffle() {
    rule.on(
            spark ->
                alternate(alternate(rows(spark), "a", 1).where("w0 > 0"), "a, b;a, c", 2)
                    .withColumn("r", expr("row_number() OVER (PARTITION BY a, b ORDER BY a)")))
        .declines(GroupWindowsByKey.ALREADY_PLACED);
  }

  @Test
  void declinesPastTheLimit() {
    SparkSession spark = Sessions.bellows();
    LogicalPlan plan = alternate(rows(spark), "a", 1).queryExecution().optimizedPlan();
    LogicalPlan window = Trees.nodesOf(Window.class, plan).findFirst().orElseThrow();
    LogicalPlan stack = window;
    for (int i = 0; i < 500; i++) {
      stack = window.withNewChildren(Scala.seqOf(stack));
    }
    assertThat(new Driver<>(spark, new GroupWindowsByKey()).apply(stack)).isSameAs(stack);
    assertThat(Journal.of(spark).get(0).decisions())
        .extracting(Decision::reason)
        .containsExactly(GroupWindowsByKey.TOO_MANY.text());
  }

  @Test
  void keepsRowIds() {
    rule.on(
            spark ->
                alternate(rows(spark), "a;b", 3)
                    .withColumn("n", expr("monotonically_increasing_id()")))
        .declines(Reason.PLACEMENT_MATTERS);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  void randomWindowsAndColumnsGiveStocksRows(int seed) {
    Result result =
        rule.on(
            spark -> {
              Random random = new Random(seed * 104_729L);
              List<String> keys = List.of("a", "b", "a, b", "b, a", "c % 2", "to_date(ts)");
              Dataset<Row> frame = rows(spark).withColumn("v0", col("id"));
              for (int i = 1; i < 12; i++) {
                String value = "v" + (random.nextInt(3) == 0 ? random.nextInt(i) : 0);
                String window =
                    " OVER (PARTITION BY %s ORDER BY id %s)"
                        .formatted(
                            keys.get(random.nextInt(keys.size())),
                            random.nextBoolean() ? "" : "DESC");
                List<String> forms =
                    List.of(
                        value + " * 2",
                        "max(" + value + " + 1)" + window,
                        value + " - lag(id)" + window,
                        "min(" + value + ")" + window);
                frame = frame.withColumn("v" + i, expr(forms.get(random.nextInt(forms.size()))));
              }
              return frame;
            });
    assertThat(Result.shuffledRows(result.frame()))
        .isLessThanOrEqualTo(Result.shuffledRows(result.stockFrame()));
  }

  private static Dataset<Row> rows(SparkSession spark) {
    return Tables.parquet(
        spark,
        "SELECT id, id % 3 AS a, id % 5 AS b, id % 7 AS c, timestamp_seconds(id * 9000) AS ts FROM range(0, 60, 1, 2)");
  }

  private static Dataset<Row> alternate(Dataset<Row> frame, String keys, int windows) {
    String[] key = keys.split(";", -1);
    for (int i = 0; i < windows; i++) {
      frame =
          frame.withColumn(
              "w" + i,
              expr(
                  "sum(id + %d) OVER (PARTITION BY %s ORDER BY id)"
                      .formatted(i, key[i % key.length])));
    }
    return frame;
  }
}
