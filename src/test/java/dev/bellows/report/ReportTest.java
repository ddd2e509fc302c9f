package dev.bellows.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bellows.testing.CapturedLog;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

class ReportTest {
  private final SparkSession spark = Sessions.bellows();

  @Test
  void saysWhatWasAppliedAndWhyNot() {
    fullJoin().collect();
    assertThat(
            report(
                "rule, outcome, subject, count(DISTINCT query_id, execution_id)", "GROUP BY ALL"))
        .containsExactlyInAnyOrder(
            "[PushKeyFilterThroughFullJoin,applied,full join on customer,1]",
            "[RunLookupFirst,declined,join on customer,1]");
    assertThat(report("reason", "WHERE outcome = 'declined'"))
        .singleElement()
        .asString()
        .contains("type of join");
  }

  @Test
  void explainIsOneQueryThatHasNotRunYet() {
    Dataset<Row> query = fullJoin();
    query.queryExecution().executedPlan();
    assertThat(report("count(*), count(DISTINCT query_id), count(execution_id)", ""))
        .containsExactly("[2,1,0]");
  }

  @Test
  void showsOnlyTheCallingSession() {
    fullJoin().collect();
    assertThat(Sessions.bellows().sql("SELECT * FROM bellows_report()").count()).isZero();
  }

  @Test
  void takesNoArguments() {
    assertThatThrownBy(() -> spark.sql("SELECT * FROM bellows_report(1)"))
        .hasMessageContaining("takes no arguments");
  }

  @Test
  void logsOneLineForEachQuery() throws TimeoutException {
    Dataset<Row> query = fullJoin();
    spark.sparkContext().listenerBus().waitUntilEmpty();
    try (CapturedLog log = new CapturedLog()) {
      query.collect();
      spark.sparkContext().listenerBus().waitUntilEmpty();
      assertThat(log.lines())
          .singleElement()
          .asString()
          .contains("PushKeyFilterThroughFullJoin applied", "RunLookupFirst declined")
          .doesNotContain("123");
    }
  }

  private Dataset<Row> fullJoin() {
    return Tables.sales(spark)
        .join(Tables.customers(spark), "customer", "full")
        .where("customer = 123");
  }

  private List<String> report(String columns, String rest) {
    return spark
        .sql("SELECT " + columns + " FROM bellows_report() " + rest)
        .collectAsList()
        .stream()
        .map(Row::toString)
        .toList();
  }
}
