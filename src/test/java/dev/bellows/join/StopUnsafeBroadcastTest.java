package dev.bellows.join;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.parquet;
import static dev.bellows.testing.Tables.sales;
import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The limit is 11 MB here; {@link SmallDriverTest} has a side that fills a real heap. */
class StopUnsafeBroadcastTest {
  /** A few kilobytes as Parquet, and 20 MB as rows. */
  private static final String COMPRESSED =
      "SELECT int(id) AS k, int(id % 4) AS part, repeat('x', 10000) || id % 2 AS text"
          + " FROM range(0, 2000, 1, 2)";

  private final RuleFixture rule =
      RuleFixture.of(RuleName.StopUnsafeBroadcast).with("spark.bellows.maxBroadcastSize", "11m");

  @Test
  void stopsWellCompressedSide() {
    assertStopped(rule.on(spark -> total(large(spark).join(compressed(spark), "k"))));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT int(explode_k) AS k, 'a' || explode_k AS text FROM range(2) LATERAL VIEW"
            + " explode(sequence(id, 300000)) AS explode_k",
        "SELECT int(id) AS k, repeat(string(id % 10), 10000) AS text FROM range(2000)"
      })
  void stopsSideThatGrows(String query) {
    assertStopped(rule.on(spark -> total(large(spark).join(spark.sql(query), "k"))));
  }

  @ParameterizedTest
  @CsvSource({"json, gzip", "orc, zlib"})
  void stopsOtherFormats(String format, String compression) {
    String path = Folders.fresh(format).toString();
    Dataset<Row> rows = compressed(Sessions.stock());
    rows.write().format(format).option("compression", compression).save(path);
    assertStopped(
        rule.on(
            spark ->
                total(
                    large(spark)
                        .join(spark.read().format(format).schema(rows.schema()).load(path), "k"))));
  }

  @Test
  void stopsAggregatedSide() {
    assertStopped(
        rule.on(
            spark ->
                total(large(spark).join(compressed(spark).select("k", "text").distinct(), "k"))));
  }

  @Test
  void leavesSideThatCannotBeLarge() {
    Result result =
        rule.on(
            spark ->
                large(spark).join(compressed(spark).drop("text"), "k").selectExpr("sum(part)"));
    assertThat(result.decisions()).isEmpty();
    assertThat(rule.on(spark -> sales(spark).join(customers(spark), "customer")).decisions())
        .isEmpty();
  }

  @Test
  void broadcastsSuspectThatFits() {
    Result result =
        rule.on(spark -> total(large(spark).join(compressed(spark).where("k < 100"), "k")));
    assertThat(JoinTables.reasons(result)).contains(RestoreSafeBroadcast.FITS.text());
    JoinTables.assertShufflesAtMost(110, result);
  }

  @ParameterizedTest
  @ValueSource(strings = {"part = 1", "part = 1 AND k < 9"})
  void keepsPartitionPruning(String filter) {
    String side = COMPRESSED.replace("2000", "8000");
    Result result =
        rule.on(
                spark ->
                    JoinTables.salesByQuarter(spark)
                        .join(
                            parquet(spark, side).where(filter),
                            expr("quarter = k % 4 AND id - 5000 = k"))
                        .selectExpr("sum(length(text) + amount + shop + customer)"))
            .applies();
    JoinTables.assertReadsPartitions(1, result);
  }

  @Test
  void leavesPruningSideThatCannotRunTwice() {
    rule.on(
            spark ->
                JoinTables.salesByQuarter(spark)
                    .join(
                        compressed(spark).where("part > 2 AND assert_true(k >= 0) IS NULL"),
                        expr("quarter = part AND id - 5000 = k"))
                    .selectExpr("sum(length(text) + amount + shop + customer)"))
        .declines(Pruning.WOULD_BE_LOST);
  }

  @Test
  void leavesUsersHint() {
    rule.on(spark -> total(large(spark).join(broadcast(compressed(spark)), "k"))).doesNotApply();
  }

  @Test
  void keepsPartitionIds() {
    rule.on(
            spark ->
                large(spark)
                    .join(compressed(spark), "k")
                    .selectExpr("length(text) + id", "spark_partition_id()"))
        .declines(Reason.PLACEMENT_MATTERS);
  }

  @Test
  void leavesNotIn() {
    rule.on(
            spark ->
                sales(spark)
                    .where("customer NOT IN (SELECT explode(sequence(id, 500)) FROM range(2))"))
        .declines(StopUnsafeBroadcast.NO_OTHER_ALGORITHM);
  }

  @Test
  void dryRunKeepsTheBroadcast() {
    Result result =
        rule.with("spark.bellows.dryRun", "true")
            .on(spark -> total(large(spark).join(compressed(spark), "k")))
            .doesNotApply();
    assertThat(result.decisions()).singleElement().asString().contains("dry run");
    assertThat(Result.executed(result.frame(), BroadcastHashJoinExec.class)).hasSize(1);
  }

  private static void assertStopped(Result result) {
    assertThat(JoinTables.reasons(result))
        .containsExactly(StopUnsafeBroadcast.MEASURING.text(), RestoreSafeBroadcast.STOPPED.text());
    assertThat(Result.executed(result.stockFrame(), BroadcastHashJoinExec.class)).hasSize(1);
    assertThat(Result.executed(result.frame(), BroadcastExchangeExec.class))
        .allSatisfy(other -> assertThat(other.schema().fieldNames()).doesNotContain("text"));
  }

  private static Dataset<Row> compressed(SparkSession spark) {
    return parquet(spark, COMPRESSED);
  }

  /** Spark takes it for 24 MB, and it yields 2,000 rows. */
  private static Dataset<Row> large(SparkSession spark) {
    return spark.range(2_000_000).where("id % 1000 < 1").withColumn("k", expr("int(id DIV 1000)"));
  }

  private static Dataset<Row> total(Dataset<Row> joined) {
    return joined.selectExpr("sum(length(text) + id)");
  }
}
