package dev.bellows.filter;

import static dev.bellows.filter.KeyTables.ROWS;
import static dev.bellows.filter.KeyTables.rowsRead;
import static dev.bellows.filter.KeyTables.small;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.time.LocalDate;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class FilterByJoinKeysTest {
  private static final int ONE_PAGE = 1000;
  private static final int MATCHING = 200;

  private final RuleFixture rule = RuleFixture.of(RuleName.FilterByJoinKeys);
  private final RuleFixture shuffled = rule.with("spark.sql.autoBroadcastJoinThreshold", "-1");

  @ParameterizedTest
  @ValueSource(strings = {"i", "l", "d", "t", "n", "wide", "s"})
  void skipsParquetPagesAndOrcRowGroups(String key) {
    for (String format : List.of("parquet", "orc")) {
      Result result =
          rule.on(
                  spark ->
                      KeyTables.large(spark, format)
                          .join(small(spark), expr(key + " = small_" + key)))
              .applies();
      assertThat(rowsRead(result.frame())).as(format).isBetween((long) MATCHING, 2L * ONE_PAGE);
      assertThat(rowsRead(result.stockFrame())).isEqualTo(ROWS);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "large JOIN small ON i = small_i",
        "large JOIN small ON i <=> small_i",
        "large JOIN small ON i = bigint(small_i)",
        "large JOIN small ON i = cast(small_i AS DECIMAL(12, 1))",
        "large SEMI JOIN small ON s = small_s",
        "large RIGHT JOIN small ON d = small_d",
        "small LEFT JOIN large ON wide = small_wide",
        "small SEMI JOIN large ON t = small_t",
        "small ANTI JOIN large ON l = small_l AND digit > 9",
        "small WHERE small_i = 0 OR EXISTS (SELECT 1 FROM large WHERE i = small_i)",
        "large JOIN (SELECT DISTINCT small_i FROM small) ON i = small_i"
      })
  void dropsRowsBeforeTheShuffle(String join) {
    String query = "SELECT * FROM " + join;
    Result result = shuffled.on(spark -> sql(spark, query)).applies();
    assertThat(Result.shuffledRows(result.frame())).isLessThan(MATCHING + 30);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "large LEFT JOIN small ON i = small_i",
        "large FULL JOIN small ON i = small_i",
        "large ANTI JOIN small ON i = small_i",
        "large WHERE i NOT IN (SELECT small_i FROM small)",
        "large JOIN small ON double(i) = double(small_n)"
      })
  void leavesASideThatKeepsItsUnmatchedRows(String join) {
    rule.on(spark -> sql(spark, "SELECT count(id) FROM " + join)).doesNotApply();
  }

  @Test
  void testsTheCombinationOfSeveralKeys() {
    Result result =
        shuffled.on(
            spark ->
                sql(
                    spark,
                    """
                    SELECT large.id FROM large JOIN (SELECT int(id) AS a, int(id) AS b FROM range(10))
                    ON digit = a AND part = b"""));
    assertThat(Result.shuffledRows(result.frame())).isLessThan(ROWS / 5);
  }

  @ParameterizedTest
  @CsvSource({
    "i BETWEEN small_id % 1000 AND small_i, 7000",
    "d > small_d, 14000",
    "s <= small_s, 7000"
  })
  void servesRangeJoins(String condition, long mostRead) {
    String query = "SELECT count(*) FROM large JOIN small ON " + condition;
    assertThat(rowsRead(rule.on(spark -> sql(spark, query)).applies().frame()))
        .isLessThanOrEqualTo(mostRead);
  }

  @Test
  void anUnfilteredListPrunesPartitions() {
    Result result =
        rule.on(spark -> KeyTables.partitioned(spark).join(small(spark), expr("part = small_part")))
            .applies();
    assertThat(rowsRead(result.frame())).isEqualTo(ROWS / 10);
    assertThat(result.decisions())
        .extracting(Decision::evidence)
        .containsExactly("rows read: 2,000; files skipped by partition: 11 of 12");
  }

  @Test
  void reportsWhatWasReadAndSkipped() {
    Result result =
        shuffled.on(spark -> sql(spark, "SELECT id FROM large JOIN small ON i = small_i"));
    assertThat(result.decisions())
        .extracting(Decision::evidence)
        .containsExactlyInAnyOrder(
            "rows dropped: 800 of 1,000 tested",
            "rows read: 1,000; files skipped by partition: 0 of 4; splits skipped by statistics: 3 of 4");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT bigint(i) AS k, s FROM large | 1",
        "SELECT i AS k FROM large UNION ALL SELECT i FROM large WHERE digit = 1 | 2",
        "SELECT i AS k, sum(id) FROM large GROUP BY i | 1",
        "SELECT i AS k, count(DISTINCT digit) FROM large GROUP BY i, part | 1",
        "SELECT /*+ MERGE(a) */ a.i AS k, b.digit FROM large a JOIN large b ON a.i = b.i AND b.digit = 3 | 2",
      })
  void travelsDownToEveryScan(String side, int scans) {
    for (String hint : List.of("BROADCAST", "MERGE")) {
      String query =
          "SELECT /*+ %s(small) */ * FROM (%s) JOIN small ON k = small_i".formatted(hint, side);
      Result result = shuffled.on(spark -> sql(spark, query)).applies();
      assertThat(rowsRead(result.frame())).isLessThanOrEqualTo((long) scans * ONE_PAGE);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT i AS k, row_number() OVER (PARTITION BY digit ORDER BY id) FROM large",
        "SELECT i AS k FROM large ORDER BY id LIMIT 6100",
        "SELECT max(i) AS k FROM large GROUP BY s",
        "SELECT 300 AS k, count(*) FROM large",
        "SELECT i AS k, count(*) FROM large GROUP BY ROLLUP (i)",
        "SELECT nvl(i, 300) AS k FROM range(0, 20000, 7) r LEFT JOIN large ON r.id = large.id"
      })
  void stopsWhereFewerRowsWouldChangeOthers(String side) {
    Result result =
        rule.on(
            spark ->
                sql(
                    spark,
                    "SELECT /*+ BROADCAST(small) */ * FROM (%s) JOIN small ON k = small_i"
                        .formatted(side)));
    assertThat(rowsRead(result.frame())).isGreaterThan(ROWS - ONE_PAGE);
  }

  /** Most rows match, so a filter that could rest would do so in the middle of a group. */
  @Test
  void noErrorComesFromPartOfAGroup() {
    rule.with("spark.sql.ansi.enabled", "true")
        .on(
            spark ->
                sql(
                    spark,
                    """
                    SELECT /*+ BROADCAST(r) */ * FROM (SELECT digit, 1 DIV (count(*) DIV 2000) FROM large GROUP BY digit)
                    JOIN (SELECT int(id) AS k FROM range(10) WHERE id <> 4) r ON digit = k"""))
        .applies();
  }

  @Test
  void addsNothingWhereEveryRowMatches() {
    shuffled
        .on(spark -> sql(spark, "SELECT sum(large.id) FROM large JOIN range(10) r ON digit = r.id"))
        .declines(KeyFilters.MATCHES_ALL);
  }

  @Test
  void restsWhileMostRowsMatch() {
    Result result =
        shuffled.on(
            spark -> sql(spark, "SELECT sum(large.id) FROM large JOIN range(9) r ON digit = r.id"));
    assertThat(result.decisions())
        .extracting(Decision::evidence)
        .anyMatch(text -> text.endsWith("of 4,096 tested"));
  }

  @Test
  void filtersACache() {
    Result result =
        shuffled.on(
            spark ->
                KeyTables.large(spark, "parquet").cache().join(small(spark), expr("i = small_i")));
    assertThat(Result.shuffledRows(result.applies().frame())).isEqualTo(MATCHING + 10);
  }

  @Test
  void readsAnOrcColumnOfAnotherTypeWithoutRanges() {
    rule.on(
            spark ->
                spark
                    .read()
                    .schema("n BIGINT, i STRING")
                    .orc(KeyTables.large(spark, "orc").inputFiles())
                    .join(small(spark), expr("n = bigint(small_i) % 76 AND i = string(small_i)")))
        .applies();
  }

  /** The bound does not fit the 32 bits in which the files store the column. */
  @Test
  void readsAWidenedParquetDecimalWithoutRanges() {
    rule.with("spark.sql.parquet.enableVectorizedReader", "false")
        .on(
            spark ->
                spark
                    .read()
                    .schema("n DECIMAL(20, 2)")
                    .parquet(KeyTables.large(spark, "parquet").inputFiles())
                    .join(
                        Tables.parquet(spark, "SELECT cast(3E7 AS DECIMAL(20, 2)) AS most"),
                        expr("n <= most"))
                    .selectExpr("count(*)"))
        .applies();
  }

  @Test
  void givesReadersDaysThatNoTimeZoneShifts() {
    Attribute day =
        KeyTables.large(Sessions.stock(), "parquet")
            .select("d")
            .queryExecution()
            .analyzed()
            .output()
            .head();
    KeySet keys = KeySet.ofValues(day.dataType(), 1);
    keys.add(7, 7);
    assertThat(ReaderRanges.on(day, keys.finish()))
        .contains(new EqualTo("d", LocalDate.ofEpochDay(7)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"length(g) = id", "length(g) <= id AND id <= 1"})
  void keepsACollatedGroupWhole(String condition) {
    assumeFalse(Sessions.stock().version().startsWith("3."));
    String texts =
        "SELECT collate(if(id = 0, 'a', 'a '), 'UTF8_BINARY_RTRIM') AS g FROM range(0, 9, 1, 1)";
    rule.on(
        spark ->
            Tables.parquet(spark, texts)
                .groupBy("g")
                .count()
                .join(spark.range(1, 2).hint("broadcast"), expr(condition)));
  }

  @Test
  void aCheckAboveTheSmallSidesShuffleStillFires() {
    shuffled.onFailing(
        "",
        spark ->
            sql(
                spark,
                """
                SELECT * FROM large JOIN (SELECT small_id FROM small GROUP BY 1
                  HAVING assert_true(count(*) = 2) IS NULL) ON i = small_id"""));
  }

  /** No key matches, so a filtered stage would be empty and Spark would drop both joins. */
  @ParameterizedTest
  @CsvSource({
    "true, i = small_id",
    "false, i = small_id",
    "false, i > small_id AND small_id > 5000"
  })
  @SuppressWarnings("GuardedBy") // observedMetrics takes its own lock.
  void anotherSideIsStillObserved(boolean onSmallSide, String condition) {
    Result result =
        rule.on(
            spark -> {
              Dataset<Row> small = small(spark);
              Dataset<Row> third = spark.range(5).toDF();
              return sql(spark, "SELECT i, count(*) AS n FROM large GROUP BY i")
                  .join((onSmallSide ? observed(small) : small).hint("broadcast"), expr(condition))
                  .join((onSmallSide ? third : observed(third)).hint("broadcast"), expr("n = id"));
            });
    assertThat(result.frame().queryExecution().observedMetrics().contains("seen")).isTrue();
  }

  @Test
  void declinesForChecksAndPlacement() {
    rule.onFailing(
            "",
            spark ->
                sql(
                    spark,
                    "SELECT * FROM (SELECT * FROM large WHERE assert_true(id <> 7) IS NULL) JOIN small ON i = small_i"))
        .declines(Reason.USER_CHECK);
    rule.on(spark -> sql(spark, "SELECT id, rand(1) FROM large JOIN small ON i = small_i"))
        .declines(Reason.PLACEMENT_MATTERS);
  }

  @Test
  void declinesKeysThatCostMoreThanTheySave() {
    rule.with("spark.bellows.minBytes", "1")
        .on(
            spark ->
                sql(
                    spark,
                    "SELECT /*+ BROADCAST(r) */ count(*) FROM large JOIN range(3000) r ON i = r.id"))
        .declines(FilterByJoinKeys.TOO_MANY_KEYS);
  }

  @Test
  void keepsAShuffleThatTwoJoinsShare() {
    String join = "SELECT id FROM large JOIN small ON i = small_i";
    Result result =
        shuffled
            .on(spark -> sql(spark, join + " WHERE small_id % 3 = 0 UNION ALL " + join))
            .declines(FilterByJoinKeys.SHARED);
    assertThat(rowsRead(result.frame())).isEqualTo(ROWS);
  }

  @Test
  void aJoinThatOccursTwiceIsStillRunOnce() {
    String totals =
        "(SELECT digit, count(*) AS n FROM large JOIN small ON i = small_i GROUP BY digit)";
    Result result =
        rule.on(spark -> sql(spark, "SELECT * FROM " + totals + " UNION ALL " + totals)).applies();
    assertThat(rowsRead(result.frame())).isEqualTo(ONE_PAGE);
  }

  /** The subquery runs last, and finds the stage that it would wait for finished already. */
  @ParameterizedTest
  @ValueSource(strings = {"BROADCAST(small)", "MERGE(small)"})
  void doesNotWaitForAStageThatAnotherPlanRan(String hint) {
    String totals =
        "(SELECT /*+ %s */ i, sum(n) AS total FROM (SELECT i, sum(%%s) AS n FROM large GROUP BY i) JOIN small ON i = small_i GROUP BY i)"
            .formatted(hint);
    shuffled.on(
        spark ->
            sql(
                spark,
                "SELECT * FROM (%s ORDER BY i LIMIT 5) WHERE total > (SELECT max(total) FROM %s)"
                    .formatted(totals.formatted("id"), totals.formatted("digit"))));
  }

  @Test
  void keepsTheStagesThatASubqueryShares() {
    String totals =
        "(SELECT digit, sum(id) AS total FROM large JOIN small ON i = small_i GROUP BY digit)";
    rule.on(
            spark ->
                sql(
                    spark,
                    "SELECT * FROM %1$s WHERE total > (SELECT min(total + digit) FROM %1$s)"
                        .formatted(totals)))
        .declines(FilterByJoinKeys.SHARED);
  }

  @Test
  void keepsDynamicPartitionPruning() {
    Result result =
        rule.on(
            spark -> {
              Dataset<Row> parts =
                  sql(
                      spark,
                      "SELECT DISTINCT part AS p FROM large JOIN small ON i = small_i WHERE small_s > 'a'");
              return KeyTables.partitioned(spark).join(parts.hint("broadcast"), expr("part = p"));
            });
    assertThat(result.frame().queryExecution().executedPlan().toString())
        .contains("SubqueryBroadcast")
        .doesNotContain("dynamicpruningexpression(true)");
  }

  @Test
  void leavesABroadcastThatPrunesPartitions() {
    Result result =
        rule.on(
            spark ->
                KeyTables.partitioned(spark)
                    .join(
                        sql(spark, "SELECT part AS p, i AS j FROM large WHERE s > 'key00998'")
                            .hint("broadcast"),
                        expr("part = p"))
                    .join(
                        sql(spark, "SELECT int(id) AS k FROM range(999, 1000)").hint("broadcast"),
                        expr("j = k"))
                    .selectExpr("count(*)"));
    assertThat(result.frame().queryExecution().executedPlan().toString())
        .contains("SubqueryBroadcast")
        .doesNotContain("dynamicpruningexpression(true)");
  }

  /** The lower join waits for its lookup, which the upper join holds back for a slow side. */
  @Test
  void aLongWaitIsNotSpentPlanning() {
    SparkSession spark = Sessions.bellows();
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", "1k");
    UDF1<Long, String> slowCity =
        id -> {
          Thread.sleep(500);
          return "city" + id;
        };
    spark.udf().register("slow_city", slowCity, DataTypes.StringType);
    Dataset<Row> query =
        KeyTables.large(spark, "parquet")
            .join(Tables.customers(spark), expr("i = customer"))
            .join(
                spark.range(0, 1, 1, 1).selectExpr("slow_city(id) AS city").hint("broadcast"),
                "city");
    query.collect();
    // Each round of planning starts a stage, and stages are numbered in order.
    assertThat(query.queryExecution().executedPlan().toString())
        .contains("may_match(city")
        .doesNotContainPattern("QueryStage \\d\\d");
  }

  /** By its footers the filtered table is the lookup; by its files it is the side to filter. */
  @Test
  void twoSidesNeverWaitForEachOther() {
    rule.with("spark.sql.autoBroadcastJoinThreshold", "1k")
        .on(
            spark ->
                Tables.parquet(spark, "SELECT id AS k FROM range(0, 2000, 1, 1)")
                    .join(
                        KeyTables.large(spark, "parquet").where("id BETWEEN 1 AND 50"),
                        expr("i = k")));
  }

  @Test
  void aDryRunRunsStocksPlan() {
    Result result =
        shuffled
            .with("spark.bellows.dryRun", "true")
            .on(spark -> sql(spark, "SELECT id FROM large JOIN small ON i = small_i"))
            .doesNotApply();
    assertThat(result.decisions())
        .extracting(Decision::reason)
        .allMatch(text -> text.startsWith("dry run"))
        .isNotEmpty();
    assertThat(rowsRead(result.frame())).isEqualTo(ROWS);
  }

  private static Dataset<Row> observed(Dataset<Row> rows) {
    return rows.observe("seen", expr("count(*)"));
  }

  private static Dataset<Row> sql(SparkSession spark, String query) {
    KeyTables.large(spark, "parquet").createOrReplaceTempView("large");
    small(spark).createOrReplaceTempView("small");
    return spark.sql(query);
  }
}
