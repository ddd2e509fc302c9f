package dev.bellows.aggregate;

import static dev.bellows.aggregate.Queries.query;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DropRepeatedKeysTest {
  private static final String BUYERS = "customer IN (SELECT customer FROM sales)";

  private final RuleFixture rule =
      RuleFixture.of(RuleName.DropRepeatedKeys)
          .with("spark.sql.autoBroadcastJoinThreshold", "-1")
          .with("spark.bellows.excludedRules", "filter")
          .with("spark.bellows.minBytes", "1k");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT * FROM customers WHERE " + BUYERS,
        "SELECT * FROM customers WHERE city = 'city1' OR " + BUYERS,
        "SELECT customer FROM customers INTERSECT SELECT customer FROM sales",
        "SELECT * FROM customers c LEFT ANTI JOIN sales s ON c.customer = s.shop AND quarter > c.customer"
      })
  void shufflesFewerRows(String sql) {
    Result result = rule.on(query(sql)).applies();

    assertThat(Result.shuffledRows(result.frame()))
        .isLessThan(Result.shuffledRows(result.stockFrame()) / 5);
  }

  @Test
  void declinesWhereEachRowMayDiffer() {
    rule.on(query("SELECT * FROM customers WHERE customer IN (SELECT id FROM sales)"))
        .declines(Shrinkage.MANY_GROUPS);
  }

  @Test
  void keepsAShuffleThatAnotherJoinReads() {
    rule.on(
            query(
                """
                SELECT city FROM customers LEFT SEMI JOIN sales USING (customer)
                UNION ALL SELECT 'a' FROM range(5) r JOIN sales ON int(r.id) = customer"""))
        .declines(DropRepeatedKeys.SHARED);
  }

  @Test
  void keepsDynamicPartitionPruning() {
    String path = Folders.fresh("byShop").toString();
    Tables.sales(Sessions.stock()).limit(70).write().partitionBy("shop").parquet(path);
    Result result =
        rule.with("spark.sql.autoBroadcastJoinThreshold", "2k")
            .with("spark.bellows.excludedRules", "filter,join")
            .on(
                query(
                    """
                    SELECT /*+ BROADCAST(c) */ count(*) FROM parquet.`%s` f
                    JOIN (SELECT customer FROM customers WHERE city = 'city1' AND %s) c
                    ON f.shop = c.customer"""
                        .formatted(path, BUYERS)))
            .doesNotApply();

    assertThat(result.frame().queryExecution().executedPlan().toString())
        .contains("SubqueryBroadcast");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT (SELECT count(*) FROM customers WHERE " + BUYERS + ")",
        "SELECT monotonically_increasing_id() < 0 FROM customers WHERE " + BUYERS,
        "SELECT * FROM customers WHERE assert_true(city > 'a') IS NULL AND " + BUYERS,
        "SELECT * FROM customers c LEFT SEMI JOIN sales ON c.customer = shop AND c.customer / (quarter + 1) > 1",
        "SELECT * FROM customers WHERE double(customer) IN (SELECT double(shop) FROM sales)"
      })
  void leavesWhatDependsOnEachRow(String sql) {
    rule.on(query(sql)).doesNotApply();
  }
}
