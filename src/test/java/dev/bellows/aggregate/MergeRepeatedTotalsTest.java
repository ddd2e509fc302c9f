package dev.bellows.aggregate;

import static dev.bellows.aggregate.Queries.query;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.catalyst.Scala;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SubqueryExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MergeRepeatedTotalsTest {
  private static final String JOINED = "FROM sales JOIN customers USING (customer) WHERE";

  private final RuleFixture rule =
      RuleFixture.of(RuleName.MergeRepeatedTotals).with("spark.sql.ansi.enabled", "true");

  private static RuleFixture.Program crossJoined(String... totals) {
    return query("SELECT * FROM (%s)".formatted(String.join("), (", totals)));
  }

  /** No row passes the last filter, and the first is null for some. */
  @Test
  void readsATableOnceForOverlappingFilters() {
    String totals = "SELECT count(*), sum(amount) / 2, avg(amount), max(id) FROM sales WHERE ";
    Result result =
        rule.on(
                crossJoined(
                    totals + "customer < 300 AND shop = 1",
                    totals + "shop = 1 AND customer > 100",
                    totals + "shop = 1 AND customer = 9999"))
            .applies();

    assertThat(Result.executed(result.frame(), FileSourceScanExec.class)).hasSize(1);
  }

  @Test
  void mergesThroughAJoinAndKeepsTheOtherTotals() {
    String totals = "SELECT sum(amount) " + JOINED + " shop < 3 AND city ";
    Result result =
        rule.on(
                crossJoined(
                    totals + "= 'city1'", "SELECT max(id) FROM range(7)", totals + "> 'city0'"))
            .applies();

    assertThat(Result.executed(result.frame(), FileSourceScanExec.class)).hasSize(2);
  }

  @Test
  void scalarSubqueriesShareOneRun() {
    String total = "(SELECT %s FROM sales WHERE shop = %s)";
    String price = "avg(CAST(shop AS DECIMAL(10, 0)))";
    Result result =
        rule.on(
                query(
                    Stream.of("count(*)", price)
                        .flatMap(
                            call -> Stream.of(1, 2, 9).map(shop -> total.formatted(call, shop)))
                        .collect(Collectors.joining(", ", "SELECT ", " FROM range(2)"))))
            .applies();

    assertThat(
            Result.operators(result.frame().queryExecution().executedPlan())
                .flatMap(node -> Scala.stream(node.subqueries()))
                .filter(SubqueryExec.class::isInstance)
                .distinct())
        .hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sum(7 DIV shop) FROM sales WHERE shop = 1        | sum(7 DIV shop) FROM sales WHERE shop = 2
          sum(id) FROM sales WHERE shop = 1                | sum(amount) FROM sales WHERE shop = 2
          count(DISTINCT id) FROM sales WHERE shop = 1     | count(DISTINCT id) FROM sales WHERE shop = 2
          count(*) FROM sales WHERE shop = 1 GROUP BY id % 2 | count(*) FROM sales WHERE shop = 2
          count(*) JOINED shop = 1 AND city = 'city1'      | count(*) JOINED shop = 2 AND city = 'city2'
          count(*) FROM sales WHERE assert_true(id < 1e9) IS NULL | count(*) FROM sales WHERE id = 2
          """)
  void leavesTotalsThatCouldFailOrReadMore(String first, String second) {
    rule.on(
            crossJoined(
                "SELECT " + first.replace("JOINED", JOINED),
                "SELECT " + second.replace("JOINED", JOINED)))
        .doesNotApply();
  }

  /** Spark copies a subquery, id and all, into a pushed filter and into each use of a CTE. */
  @ParameterizedTest
  @ValueSource(
      strings = {"SELECT * FROM s WHERE id = a", "SELECT a, b FROM s UNION ALL SELECT a, c FROM s"})
  void leavesSubqueriesThatOtherOperatorsShare(String use) {
    String totals =
        """
        WITH s AS (SELECT id, (SELECT min(id) FROM sales WHERE shop = 1) AS a,
          (SELECT min(id) FROM sales WHERE shop = 2) AS b,
          (SELECT min(id) FROM sales WHERE shop = 3) AS c FROM range(3))
        """;
    rule.on(query(totals + use)).doesNotApply();
  }

  @Test
  void keepsTheCheckOfASideThatIsNotRead() {
    rule.onFailing(
        "",
        query(
            """
            SELECT a, b FROM (SELECT count(*) AS a FROM sales WHERE shop = 1),
              (SELECT count(*) AS b FROM sales WHERE shop = 2),
              (SELECT count(*) FROM range(9) WHERE assert_true(id < 5) IS NULL)"""));
  }

  @Test
  void keepsTwoListingsOfAFolderApart() {
    rule.on(
            Queries.beforeAndAfterAnAppend(
                """
                SELECT * FROM (SELECT count(*) FROM old WHERE k = 0),
                  (SELECT count(*) FROM new WHERE k = 1)"""))
        .doesNotApply();
  }

  @Test
  void leavesFiltersOnPartitionsAndOnFloatingPoint() {
    String path = Folders.fresh("totals").toString();
    Sessions.stock()
        .sql("SELECT id % 2 AS part, double(id) AS score FROM range(0, 9, 1, 1)")
        .write()
        .partitionBy("part")
        .parquet(path);

    for (String column : List.of("part", "score")) {
      String total = "SELECT count(*) FROM parquet.`%s` WHERE %s = ".formatted(path, column);
      rule.on(crossJoined(total + 0, total + 1)).doesNotApply();
    }
  }
}
