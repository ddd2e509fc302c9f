package dev.bellows.filter;

import static dev.bellows.filter.PushKeyFilterThroughFullJoin.INEXACT_KEY;
import static dev.bellows.filter.PushKeyFilterThroughFullJoin.INEXACT_READER;
import static dev.bellows.filter.PushKeyFilterThroughFullJoin.MAY_FAIL;
import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.sales;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.rand;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PushKeyFilterThroughFullJoinTest {
  private final RuleFixture rule = RuleFixture.of(RuleName.PushKeyFilterThroughFullJoin);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "customer < 0",
        "customer IN (-15, 3, 470, 900)",
        "customer IS NOT NULL AND customer < 1.5D AND amount > 50",
        "customer % 100 = 0 OR customer IS NULL",
        "NOT (customer <=> 5) AND customer BETWEEN 1 AND 9 AND amount > 50"
      })
  void reachesBothScans(String predicate) {
    Result result = rule.on(spark -> joined(spark).where(predicate)).applies();
    assertFiltersEveryScan(result, 2);
    assertThat(Result.shuffledRows(result.frame()))
        .isLessThanOrEqualTo(Result.shuffledRows(result.stockFrame()) / 10);
  }

  @ParameterizedTest
  @ValueSource(strings = {"l IN (0, 7, NULL)", "l IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, NULL)"})
  void givesAnOrcReaderNoNull(String predicate) {
    rule.on(
            spark ->
                KeyTables.large(spark, "orc")
                    .join(spark.range(3).toDF("l"), "l", "full")
                    .where(predicate))
        .applies();
  }

  @Test
  void servesKeysThatWereComparedAsText() {
    RuleFixture.of(RuleName.PushKeyFilterThroughFullJoin)
        .on(
            spark ->
                spark.sql(
                    """
                    SELECT a.id, b.id FROM range(9) a FULL JOIN range(5, 20) b
                    ON string(a.id) = string(b.id) WHERE coalesce(a.id, b.id) < 12"""))
        .applies();
  }

  @Test
  void reachesEveryScanOfStackedJoins() {
    Result result =
        rule.on(
            spark ->
                joined(spark)
                    .join(customers(spark).toDF("customer", "town"), "customer", "full")
                    .where("customer < 3"));
    assertFiltersEveryScan(result, 3);
  }

  @Test
  void servesSeveralKeysAndKeysOfDifferentWidth() {
    Result result =
        rule.on(
            spark ->
                sales(spark)
                    .join(
                        Tables.parquet(
                            spark, "SELECT id AS customer, int(id % 9) AS shop FROM range(700)"),
                        new String[] {"customer", "shop"},
                        "full")
                    .where("customer < 20 OR shop > 6"));
    assertFiltersEveryScan(result, 2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "USING (customer) WHERE amount > 90",
        "USING (customer) WHERE customer < amount",
        "ON s.customer = c.customer + 1 WHERE coalesce(s.customer, c.customer) < 5",
        "ON s.customer = c.customer WHERE coalesce(s.shop, c.customer) < 5",
        "ON nvl(s.customer, 3) = c.customer WHERE coalesce(nvl(s.customer, 3), c.customer) = 3"
      })
  void leavesOtherPredicates(String rest) {
    rule.on(
            spark -> {
              sales(spark).createOrReplaceTempView("s");
              customers(spark).createOrReplaceTempView("c");
              return spark.sql("SELECT id, city FROM s FULL JOIN c " + rest);
            })
        .doesNotApply();
  }

  @Test
  void leavesFloatingPointKeys() {
    rule.on(
            spark ->
                Tables.parquet(spark, "SELECT double('-0.0') AS k, 1 AS a")
                    .join(Tables.parquet(spark, "SELECT 0.0D AS k, 2 AS b"), "k", "full")
                    .where("string(k) = '0.0'"))
        .declines(INEXACT_KEY);
  }

  @Test
  void leavesPredicatesThatCanFail() {
    rule.with("spark.sql.ansi.enabled", "true")
        .on(spark -> joined(spark).where("1000 / (customer + 100) > 9"))
        .declines(MAY_FAIL);
  }

  @Test
  void leavesDecimalThatOverflowsLong() {
    String wide =
        "SELECT decimal_key AS k, a FROM VALUES (1BD, 1), (9999999999999999999BD, 0) t(decimal_key, a)";
    rule.with("spark.sql.ansi.enabled", "true")
        .on(
            spark ->
                Tables.parquet(spark, wide)
                    .join(Tables.parquet(spark, wide).toDF("k", "b"), "k", "full")
                    .where("nvl(a, 0) + nvl(b, 0) > 0 AND bigint(k) % 2 = 1"))
        .declines(MAY_FAIL);
  }

  @Test
  void doesNotComputeKeyOfRowsThatAJoinDiscards() {
    rule.with("spark.sql.ansi.enabled", "true")
        .on(
            spark ->
                codes(spark, "bad")
                    .join(Tables.parquet(spark, "SELECT 1L AS id"), "id")
                    .selectExpr("int(code) AS customer")
                    .join(customers(spark), "customer", "full")
                    .where("customer < 9"))
        .declines(MAY_FAIL);
  }

  @Test
  void servesKeyThatIsParsedForEveryRow() {
    rule.with("spark.sql.ansi.enabled", "true")
        .on(
            spark ->
                codes(spark, "70")
                    .selectExpr("int(code) AS customer")
                    .join(customers(spark), "customer", "full")
                    .where(col("customer").between(1, 9)))
        .applies();
  }

  @Test
  void keepsBrokenJsonRecords() throws IOException {
    Path file =
        Files.writeString(
            Folders.fresh("rows.json"), "{\"customer\":1,\"a\":1}\n{\"customer\":2,\"a\":\n");
    RuleFixture.Program joined =
        spark ->
            spark
                .read()
                .schema("customer INT, a INT")
                .json(file.toString())
                .join(customers(spark), "customer", "full");
    rule.on(spark -> joined.apply(spark).where("customer IS NULL")).declines(INEXACT_READER);
    rule.on(spark -> joined.apply(spark).where("customer < 3")).applies();
  }

  @Test
  void doesNotLetDatabaseCompareText() {
    rule.on(
            spark ->
                spark
                    .baseRelationToDataFrame(new CaseBlindTable(spark.sqlContext()))
                    .join(customers(spark), "city", "full")
                    .where("city <> 'city1'"))
        .declines(INEXACT_READER);
  }

  @Test
  void leavesSideThatAnotherJoinShares() {
    rule.on(spark -> joined(spark).where("customer < 5").union(joined(spark).where("customer > 7")))
        .declines(JoinSide.SHARED);
  }

  @Test
  void keepsRowsThatAreGroupedByTheUsersFunction() {
    rule.on(
            spark ->
                customers(spark)
                    .groupByKey(
                        (MapFunction<Row, String>) row -> row.getString(1), Encoders.STRING())
                    .count()
                    .toDF("city", "n")
                    .join(customers(spark), "city", "full")
                    .where("city = 'city1'"))
        .declines(Reason.USER_CHECK);
  }

  @Test
  void keepsRowsThatTheUsersCheckRejects() {
    rule.onFailing(
            "",
            spark ->
                sales(spark)
                    .withColumn("amount", expr("if(customer = 400, raise_error('bad'), amount)"))
                    .join(customers(spark), "customer", "full")
                    .where("customer < 0"))
        .declines(Reason.USER_CHECK);
  }

  @Test
  void keepsRowsThatAreObserved() {
    rule.on(
            spark ->
                sales(spark)
                    .observe("seen", count(col("id")))
                    .join(customers(spark), "customer", "full")
                    .where("customer < 0"))
        .declines(Reason.USER_CHECK);
  }

  @Test
  void keepsRowsThatAreParsedStrictly() {
    rule.onFailing(
            "",
            spark ->
                sales(spark)
                    .withColumn(
                        "parsed",
                        expr(
                            "from_json(if(customer = 400, '{', '{}'), 'a INT', map('MODE', 'FailFast'))"))
                    .join(customers(spark), "customer", "full")
                    .where("customer < 0"))
        .declines(Reason.USER_CHECK);
  }

  @Test
  void keepsSeededValues() {
    rule.on(spark -> joined(spark).where("customer < 0").select(col("customer"), rand(1)))
        .declines(Reason.PLACEMENT_MATTERS);
  }

  private static Dataset<Row> codes(SparkSession spark, String second) {
    return Tables.parquet(
        spark, "SELECT * FROM VALUES (1L, '5'), (2L, '" + second + "') t(id, code)");
  }

  private static Dataset<Row> joined(SparkSession spark) {
    return sales(spark).join(customers(spark), "customer", "full");
  }

  private static void assertFiltersEveryScan(Result result, int scans) {
    assertThat(Result.executed(result.frame(), FileSourceScanExec.class))
        .hasSize(scans)
        .allSatisfy(scan -> assertThat(scan.dataFilters().toString()).contains("customer"));
  }
}
