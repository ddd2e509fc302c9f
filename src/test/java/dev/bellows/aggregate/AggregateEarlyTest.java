package dev.bellows.aggregate;

import static dev.bellows.aggregate.Queries.query;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Tables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AggregateEarlyTest {
  private static final String BY_CITY =
      "SELECT city, %s FROM customers c LEFT JOIN sales s ON c.customer = s.customer GROUP BY city";

  private final RuleFixture rule =
      RuleFixture.of(RuleName.AggregateEarly)
          .with("spark.sql.autoBroadcastJoinThreshold", "-1")
          .with("spark.bellows.minBytes", "1k");

  /** Some customers occur twice, and one matches nothing. */
  @Test
  void shufflesOneRowForEachKeyOfAnOuterJoin() {
    String totals = "count(*), count(id), sum(shop), avg(amount), min(id), max(id) - count(id)";
    Result result = rule.on(query(BY_CITY.formatted(totals))).applies();
    assertThat(Result.shuffledRows(result.frame()))
        .isLessThan(Result.shuffledRows(result.stockFrame()) / 5);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        """
        SELECT shop, city, count(*) FROM sales s RIGHT JOIN customers c
        ON c.customer <=> s.customer AND shop > length(city) - 3 GROUP BY shop, city""",
        "SELECT shop, grouping_id(), sum(amount), avg(id) FROM sales GROUP BY ROLLUP (shop, quarter)",
        "SELECT sum(shop), count(customer) FROM sales GROUP BY CUBE (shop, quarter + 1)",
        """
        SELECT sum(CAST(amount / 7 AS DECIMAL(9, 3))) FROM sales JOIN customers USING (customer)
        GROUP BY GROUPING SETS ((city), (shop), ())"""
      })
  void keepsEveryTotal(String sql) {
    rule.on(query(sql)).applies();
  }

  @Test
  void declinesWhereEachRowMayBeAGroup() {
    rule.on(query("SELECT count(*) FROM sales GROUP BY ROLLUP (shop, id)"))
        .declines(Shrinkage.MANY_GROUPS);
  }

  /** The division would fail on a customer that matches nothing. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "sum(1 DIV (s.customer + 15))",
        "sum(nvl(shop, 1))",
        "sum(amount)",
        "count(DISTINCT shop)",
        "count(id) FILTER (WHERE city > 'a')",
        "count(id), max(c.customer)",
        "try_sum(shop)"
      })
  void leavesAFunctionThatCannotCrossTheJoin(String total) {
    rule.with("spark.sql.ansi.enabled", "true").on(query(BY_CITY.formatted(total))).doesNotApply();
  }

  /** Only the totals that nobody asked for would overflow. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT sum(v) FROM signs GROUP BY GROUPING SETS ((b), (c))",
        "SELECT sum(days) FROM range(2, 4) LEFT JOIN signs ON id = b GROUP BY id"
      })
  void addsNoOverflow(String sql) {
    String signs =
        """
        SELECT b, c, if(b = c, 1, -1) * 1000000000000000000 AS v, INTERVAL '100000000' DAY AS days
        FROM (SELECT id % 2 AS b, id DIV 2 % 2 AS c FROM range(0, 100, 1, 1))""";
    rule.with("spark.sql.ansi.enabled", "true")
        .with("spark.bellows.minBytes", "0")
        .on(
            spark -> {
              Tables.parquet(spark, signs).createOrReplaceTempView("signs");
              return spark.sql(sql);
            })
        .doesNotApply();
  }

  @Test
  void leavesAFewRows() {
    rule.with("spark.bellows.minBytes", "16m")
        .on(query(BY_CITY.formatted("count(*)")))
        .doesNotApply();
  }

  @Test
  void declinesBeneathARowId() {
    rule.on(
            query(
                "SELECT *, monotonically_increasing_id() < 0 FROM (%s)"
                    .formatted(BY_CITY.formatted("count(*)"))))
        .declines(Reason.PLACEMENT_MATTERS);
  }

  @Test
  void declinesAboveACheck() {
    rule.on(
            query(
                """
                SELECT count(*) FROM sales WHERE assert_true(id >= 0) IS NULL
                GROUP BY ROLLUP (shop, quarter)"""))
        .declines(Reason.USER_CHECK);
  }
}
