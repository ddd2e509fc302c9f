package dev.bellows.join;

import static dev.bellows.testing.Tables.sales;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Tables;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.junit.jupiter.api.Test;

class StreamLongerSideTest {
  private static final int FEW_ROWS = 400;

  private final RuleFixture rule = RuleFixture.of(RuleName.StreamLongerSide);

  /** Far fewer rows than the sales, and more bytes than their keys. */
  private static Dataset<Row> notes(SparkSession spark) {
    return Tables.parquet(
        spark,
        """
        SELECT id * 7 AS id, array_join(transform(sequence(1, 40), i -> md5(id || '/' || i)), '') AS text
        FROM range(0, %s, 1, 2)"""
            .formatted(FEW_ROWS));
  }

  private static Dataset<Row> joined(SparkSession spark) {
    return notes(spark).join(sales(spark), "id");
  }

  @Test
  void broadcastsTheSideWithFewerRows() {
    Result result = rule.on(spark -> joined(spark).groupBy("text").sum("shop")).applies();
    assertThat(broadcastRows(result.stockFrame())).containsExactly(20_000L);
    assertThat(broadcastRows(result.frame())).containsExactly((long) FEW_ROWS);
  }

  @Test
  void goesBackToSparksChoiceIfThatSideIsOverTheLimit() {
    Result result =
        rule.with("spark.sql.autoBroadcastJoinThreshold", "300k")
            .on(spark -> joined(spark).groupBy("text").sum("shop"));
    assertThat(broadcastRows(result.applies().frame()))
        .singleElement()
        .isNotEqualTo((long) FEW_ROWS);
  }

  @Test
  void keepsAnOrderThatShows() {
    rule.on(StreamLongerSideTest::joined).declines(StreamLongerSide.ORDER_SHOWS);
    rule.on(spark -> joined(spark).selectExpr("first(text)"))
        .declines(StreamLongerSide.ORDER_SHOWS);
  }

  @Test
  void keepsRowIdsAndChecks() {
    rule.on(
            spark ->
                joined(spark)
                    .selectExpr("text", "monotonically_increasing_id() AS n")
                    .groupBy("text")
                    .sum("n"))
        .declines(Reason.PLACEMENT_MATTERS);
    rule.on(
            spark ->
                joined(spark)
                    .where("assert_true(length(text) > shop) IS NULL")
                    .selectExpr("max(text)"))
        .declines(Reason.USER_CHECK);
  }

  @Test
  void leavesHintsOuterJoinsAndSmallTables() {
    rule.on(
            spark ->
                notes(spark).join(sales(spark).hint("broadcast"), "id").selectExpr("max(text)"))
        .doesNotApply();
    rule.on(
            spark ->
                notes(spark).join(sales(spark), "id", "left").selectExpr("max(text)", "sum(shop)"))
        .doesNotApply();
    rule.with("spark.bellows.minBytes", "16m")
        .on(spark -> joined(spark).selectExpr("max(text)"))
        .doesNotApply();
  }

  private static List<Long> broadcastRows(Dataset<Row> frame) {
    return Result.executed(frame, BroadcastExchangeExec.class).stream()
        .map(broadcast -> broadcast.metrics().apply("numOutputRows").value())
        .toList();
  }
}
