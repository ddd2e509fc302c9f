package dev.bellows.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Tables;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SumDecimalsAsLongsTest {
  /** Each kind of value has both signs, and nulls; the group 3 has nothing else. */
  private static final String PRICES =
      """
      SELECT id, int(id % 4) AS g,
        CAST(if(id % 4 = 3 OR id % 17 = 0, NULL, hash(id) / 1000) AS DECIMAL(12, 2)) AS price,
        CAST(if(id % 13 = 0, NULL, id % 11 / 100) AS DECIMAL(12, 2)) AS rate,
        CAST(if(id % 5 = 0, -1, 1) * (999999999999999999 - id) AS DECIMAL(18, 0)) AS huge,
        CAST(xxhash64(id) % if(id % 3 = 0, 100000000000, 100) / 7 AS DECIMAL(18, 6)) AS mixed
      FROM range(0, 2000, 1, 3)""";

  private final RuleFixture rule = RuleFixture.of(RuleName.SumDecimalsAsLongs);

  private static RuleFixture.Program query(String sql) {
    return spark -> {
      Tables.parquet(spark, PRICES).createOrReplaceTempView("prices");
      return spark.sql(sql);
    };
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sum(price), avg(price), try_sum(price), sum(price) FILTER (WHERE id > 9), count(*)",
        "sum(huge), avg(huge), sum(-huge), sum(huge - huge), sum(huge * 0)",
        "sum(price * (1 - rate) * (1 + rate)), sum(mixed * mixed), sum(mixed * id + price)",
        "sum(price / 2), sum(price / 3), avg((price - mixed) / 100), sum(price / -0.25)",
        "sum(CASE WHEN g = 1 THEN price * mixed WHEN g = 2 THEN 7.5 END), sum(nvl(mixed * rate, 1))"
      })
  void givesSparksTotalsToTheLastDigit(String totals) {
    for (String groups : List.of("GROUP BY g", "")) {
      Result result = rule.on(query("SELECT %s FROM prices %s".formatted(totals, groups)));
      assertThat(planOf(result.applies())).contains("_as_longs");
    }
    rule.with("spark.sql.codegen.wholeStage", "false")
        .with("spark.sql.codegen.factoryMode", "NO_CODEGEN")
        .with("spark.sql.decimalOperations.allowPrecisionLoss", "false")
        .on(query("SELECT %s FROM prices GROUP BY g".formatted(totals)))
        .applies();
  }

  @Test
  void translatesAFormulaOfAnEarlierStep() {
    rule.on(
            query(
                """
                SELECT k, sum(net), max(net), sum(gross)
                FROM (SELECT g + 1 AS k, price * rate AS net, price * mixed AS gross FROM prices)
                GROUP BY k"""))
        .applies();
  }

  @Test
  void noRowsGiveNull() {
    Result result = rule.on(query("SELECT sum(price * rate), avg(price) FROM prices WHERE id < 0"));
    assertThat(result.applies().frame().first().toString()).isEqualTo("[null,null]");
  }

  @Test
  void totalsSurviveASpill() {
    rule.with("spark.sql.TungstenAggregate.testFallbackStartsAt", "1, 2")
        .on(query("SELECT sum(mixed * mixed), sum(huge) FROM prices WHERE id < 60 GROUP BY id % 9"))
        .applies();
  }

  /** The total overflows, or else each product does. */
  @ParameterizedTest
  @ValueSource(strings = {"huge * huge", "huge * huge * huge"})
  void overflowsAsSparkDoes(String product) {
    var program = query("SELECT sum(%s) FROM prices GROUP BY g".formatted(product));
    Result result = rule.with("spark.sql.ansi.enabled", "false").on(program).applies();
    assertThat(result.frame().collectAsList()).allMatch(row -> row.isNullAt(0));
    rule.with("spark.sql.ansi.enabled", "true").onFailing("", program).applies();
  }

  @Test
  void aRepeatedAggregateIsStillShared() {
    Result result =
        rule.on(
            query(
                """
                WITH t AS (SELECT g, sum(price * rate) AS total FROM prices GROUP BY g)
                SELECT * FROM t UNION ALL SELECT * FROM t"""));
    assertThat(planOf(result.applies())).contains("ReusedExchange");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sum(CAST(rate AS DECIMAL(8, 2)))",
        "sum(DISTINCT price)",
        "sum(price / nullif(mixed, 0))",
        "sum(huge * mixed * mixed * 0.0001)",
        "avg(huge * mixed)",
        "sum(price * rate) FILTER (WHERE g = 1)"
      })
  void leavesWhatSparkDoesWellOrRounds(String total) {
    rule.with("spark.sql.ansi.enabled", "false")
        .on(query("SELECT %s FROM prices".formatted(total)))
        .doesNotApply();
  }

  @Test
  void leavesASmallInput() {
    rule.with("spark.bellows.minBytes", "16m")
        .on(query("SELECT sum(price) FROM prices"))
        .doesNotApply();
  }

  @Test
  void declinesBesideACheck() {
    rule.on(query("SELECT sum(price), count(assert_true(id >= 0)) AS n FROM prices"))
        .declines(Reason.USER_CHECK);
  }

  @Test
  void declinesWhereCodeWouldNotBeGenerated() {
    rule.with("spark.sql.codegen.maxFields", "4")
        .on(query("SELECT sum(price * rate) FROM prices"))
        .declines(SumDecimalsAsLongs.TOO_WIDE);
  }

  private static String planOf(Result result) {
    return result.frame().queryExecution().executedPlan().toString();
  }
}
