package dev.bellows.filter;

import static dev.bellows.filter.KeyTables.ROWS;
import static dev.bellows.filter.KeyTables.rowsRead;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.catalyst.Inputs;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys that travel further than from a small side to its large partner. */
@Timeout(60)
class KeyRoutesTest {
  private static final long ONE_PAGE = 1000;

  private final RuleFixture rule =
      RuleFixture.of(RuleName.FilterByJoinKeys).with("spark.sql.autoBroadcastJoinThreshold", "-1");

  @Test
  void aLookupFiltersTheTableThatItsPartnerJoinsNext() {
    Result result =
        run(
            rule,
            """
            SELECT /*+ BROADCAST(small) */ count(*) FROM large JOIN small ON i = small_i AND small_s LIKE '%3'
            JOIN (SELECT i AS k, avg(id) AS mean FROM large GROUP BY i) ON k = small_i AND id < mean""");
    assertThat(rowsRead(result.frame())).isEqualTo(2 * ONE_PAGE);
    assertThat(rowsRead(result.stockFrame())).isEqualTo(2L * ROWS);
  }

  @Test
  void aSmallTablePassesKeysOnToTheLargeOne() {
    Result result =
        run(
            rule.with("spark.bellows.minBytes", "10k"),
            """
            SELECT /*+ BROADCAST(items, small) */ count(*) FROM large JOIN items ON i = item
            JOIN small ON maker = small_i AND small_s LIKE '%3'""");
    assertThat(rowsRead(result.frame())).isEqualTo(ONE_PAGE);
  }

  /** The large table is then too small for a relay through any table. */
  @ParameterizedTest
  @CsvSource({"2, true", "5, false"})
  void aTableNearTheFloorIsFilteredBeforeItIsBroadcast(int floorInTables, boolean filtered) {
    Result result =
        withFloorOf(floorInTables)
            .on(
                spark ->
                    withTables(spark)
                        .sql(
                            """
                            SELECT /*+ BROADCAST(returns, small) */ count(*) FROM large
                            JOIN returns ON id = sale JOIN small ON reason = small_i AND small_s LIKE '%3'"""));
    assertThat(result.decisions())
        .filteredOn(decision -> decision.subject().equals("filter on reason"))
        .hasSize(filtered ? 1 : 0);
  }

  @Test
  void aTableNearTheFloorIsStillBroadcastOnceForTwoJoins() {
    String branch =
        """
        SELECT /*+ BROADCAST(returns, small) */ count(*) FROM large
        JOIN returns ON id = sale JOIN small ON reason = small_i AND small_s LIKE '%""";
    Result result =
        withFloorOf(2).on(spark -> withTables(spark).sql(branch + "3' UNION ALL " + branch + "4'"));
    assertThat(Result.executed(result.frame(), FileSourceScanExec.class))
        .hasSameSizeAs(Result.executed(result.stockFrame(), FileSourceScanExec.class));
  }

  @Test
  void aNarrowedSideFiltersOneOfItsOwnSize() {
    Result result =
        run(
            rule,
            """
            SELECT /*+ BROADCAST(small) */ count(*) FROM (SELECT * FROM large a WHERE EXISTS
              (SELECT 1 FROM large b WHERE a.l = b.l AND a.id <> b.id))
            JOIN small ON i = small_i AND small_s LIKE '%3'""");
    assertThat(Result.shuffledRows(result.frame())).isLessThan(100);
  }

  /** One copy reads the stage that the other ran, and must rank its keys alike. */
  @Test
  void twoCopiesTestTheirKeysInTheSameOrderAndStayShared() {
    Result result =
        run(
            rule,
            """
            WITH hot AS (SELECT /*+ BROADCAST(small) */ DISTINCT i AS k FROM large
              JOIN small ON l = small_l AND small_s LIKE '%3'),
            few AS (SELECT int(id) AS p FROM range(100) WHERE id < 5),
            totals AS (SELECT /*+ BROADCAST(hot, few) */ digit, count(*) FROM large
              JOIN hot ON i = k JOIN few ON part = p GROUP BY digit)
            SELECT * FROM totals UNION ALL SELECT * FROM totals""");
    assertThat(Result.executed(result.frame(), FileSourceScanExec.class))
        .hasSameSizeAs(Result.executed(result.stockFrame(), FileSourceScanExec.class));
  }

  /** The broadcast holds ten keys under one value of its own join's key. */
  @ParameterizedTest
  @ValueSource(strings = {"p = small_part", "string(p) = concat(small_part, '')"})
  void takesEveryKeyFromAnotherJoinsBroadcast(String condition) {
    Result result =
        run(
            rule,
            """
            SELECT count(*) FROM large JOIN (SELECT /*+ BROADCAST(small) */ small_i
              FROM (SELECT id AS p FROM range(2000000)) JOIN small ON %s AND small_s NOT LIKE '%%3' AND small_s < 'key00305')
            ON i = small_i"""
                .formatted(condition));
    assertThat(rowsRead(result.frame())).isEqualTo(ONE_PAGE);
  }

  @Test
  void aCheckBetweenTheSourceAndTheJoinSeesEveryRow() {
    rule.onFailing(
        "",
        spark ->
            withTables(spark)
                .sql(
                    """
                    SELECT count(*) FROM (SELECT /*+ BROADCAST(small) */ small_id FROM items
                      JOIN small ON item = small_i AND small_s LIKE '%3' WHERE assert_true(maker = small_id) IS NULL)
                    JOIN large ON i = small_id"""));
  }

  private RuleFixture withFloorOf(int timesReturns) {
    long bytes =
        Inputs.knownBytes(
            withTables(Sessions.stock()).table("returns").queryExecution().optimizedPlan());
    return rule.with("spark.bellows.minBytes", String.valueOf(timesReturns * bytes));
  }

  private static Result run(RuleFixture rule, String query) {
    return rule.on(spark -> withTables(spark).sql(query)).applies();
  }

  private static SparkSession withTables(SparkSession spark) {
    KeyTables.large(spark, "parquet").createOrReplaceTempView("large");
    KeyTables.small(spark).createOrReplaceTempView("small");
    Tables.parquet(
            spark, "SELECT int(id) AS item, int(id + 200) AS maker FROM range(0, 1000, 1, 1)")
        .createOrReplaceTempView("items");
    Tables.parquet(spark, "SELECT id AS sale, int(id % 1000) AS reason FROM range(0, 20000, 1, 1)")
        .createOrReplaceTempView("returns");
    return spark;
  }
}
