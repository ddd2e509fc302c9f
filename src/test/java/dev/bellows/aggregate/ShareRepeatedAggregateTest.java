package dev.bellows.aggregate;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.sales;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShareRepeatedAggregateTest {
  /** The sales without a customer are the largest group. */
  private static final String ABOVE_LEAST =
      """
      SELECT city, total FROM customers JOIN totals ON customer = buyer
      WHERE total > (SELECT min(total) FROM totals)""";

  private final RuleFixture rule = RuleFixture.of(RuleName.ShareRepeatedAggregate);

  private static RuleFixture.Program query(String total, String sql) {
    return spark -> {
      sales(spark).createOrReplaceTempView("sales");
      customers(spark).createOrReplaceTempView("customers");
      return spark.sql(
          "WITH totals AS (SELECT customer AS buyer, %s AS total FROM sales GROUP BY 1) %s"
              .formatted(total, sql));
    };
  }

  @ParameterizedTest
  @ValueSource(strings = {"count(*)", "sum(if(shop > 2, 1.5, 0.5))", "sum(shop * 1.5)"})
  void theJoinAndTheSubqueryShareOneStage(String total) {
    Result result = rule.on(query(total, ABOVE_LEAST)).applies();
    assertThat(result.frame().queryExecution().executedPlan().toString())
        .contains("ReusedExchange");
    assertThat(result.stockFrame().queryExecution().executedPlan().toString())
        .doesNotContain("ReusedExchange");
  }

  @Test
  void theUsersOwnNullCheckStays() {
    rule.on(
            query(
                "count(*)",
                "SELECT * FROM totals WHERE buyer IS NOT NULL UNION ALL SELECT * FROM totals"))
        .doesNotApply();
  }

  @Test
  void aNullSafeJoinKeepsItsCheck() {
    rule.on(query("count(*)", ABOVE_LEAST.replace("= buyer", "<=> buyer AND buyer IS NOT NULL")))
        .doesNotApply();
  }

  @ParameterizedTest
  @ValueSource(strings = {"sum(amount)", "max(shop + 1)", "count(assert_true(id >= 0))"})
  void leavesAnAggregateThatCanFail(String total) {
    rule.on(query(total, ABOVE_LEAST)).doesNotApply();
  }

  @Test
  void leavesAnAggregateWithoutACopy() {
    rule.on(query("count(*)", "SELECT * FROM customers JOIN totals ON customer = buyer"))
        .doesNotApply();
  }

  @Test
  void keepsTwoListingsOfAFolderApart() {
    rule.on(
            Queries.beforeAndAfterAnAppend(
                """
                SELECT n, (SELECT sum(n) FROM (SELECT k, count(*) AS n FROM new GROUP BY k))
                FROM (SELECT k, count(*) AS n FROM old GROUP BY k) JOIN range(2) ON k = id"""))
        .doesNotApply();
  }
}
