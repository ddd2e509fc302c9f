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
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReportTest {
  private final SparkSession spark = Sessions.bellows();

  @BeforeEach
  void leaveOneRuleThatAppliesAndOneThatDeclines() {
    spark.conf().set("spark.bellows.excludedRules", "HashMeasuredSide");
  }

  @Test
  void saysWhatWasAppliedAndWhyNot() {
    fullJoin().collect();
    assertThat(
            report(
                "rule, outcome, subject, count(DISTINCT query_id, execution_id)",
                "WHERE outcome != 'advice' GROUP BY ALL"))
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
          .filteredOn(line -> !line.contains(" advice "))
          .singleElement()
          .asString()
          .contains(
              "PushKeyFilterThroughFullJoin applied",
              "RunLookupFirst declined",
              "(ReportTest.java:",
              "shuffled")
          .doesNotContain("= 123");
    }
  }

  @Test
  void namesTheLineOfTheActionEvenUnderAJobDescription() {
    spark.sparkContext().setJobDescription("nightly load");
    int line = new Throwable().getStackTrace()[0].getLineNumber();
    fullJoin().collect();
    spark.sparkContext().setJobDescription(null);
    assertThat(report("DISTINCT call_site", ""))
        .containsExactly("[ReportTest.java:" + (line + 1) + "]");
  }

  @Test
  void dryRunSaysWhatWouldHaveBeenDone() {
    spark.conf().set("spark.bellows.dryRun", "true");
    fullJoin().collect();
    assertThat(report("outcome, reason", "WHERE rule = 'PushKeyFilterThroughFullJoin'"))
        .singleElement()
        .asString()
        .startsWith("[declined,dry run, otherwise");
  }

  @Test
  void keepsTheDecisionsOfAFailedQueryAndNotItsMessage() {
    Dataset<Row> failing = fullJoin().repartition(2).selectExpr("raise_error(city)");
    assertThatThrownBy(() -> failing.collect()).hasMessageContaining("city3");
    assertThat(report("*", ""))
        .isNotEmpty()
        .allSatisfy(row -> assertThat(row).contains("ReportTest.java").doesNotContain("city3"));
  }

  @Test
  void redactsWhatSparkRedactsAndKeepsALogLineWhole() {
    spark.conf().set("spark.sql.redaction.string.regex", "secret_\\w+");
    String key = "secret_key\nERROR \u001b[2J";
    try (CapturedLog log = new CapturedLog()) {
      Tables.sales(spark)
          .withColumnRenamed("customer", key)
          .repartition(3, functions.col(key))
          .join(Tables.customers(spark).withColumnRenamed("customer", key), key, "full")
          .collect();
      String shown =
          report("*", "").toString()
              + spark.sql("SELECT * FROM bellows_shuffles()").collectAsList();
      assertThat(shown).contains("(redacted)").doesNotContain("secret_key");
      assertThat(log.lines())
          .isNotEmpty()
          .allSatisfy(
              line ->
                  assertThat(line)
                      .startsWith("INFO Bellows")
                      .doesNotContain("secret_key", "\u001b"));
    }
  }

  @Test
  void countsInSparksMetrics() {
    report("*", "");
    long before = Metrics.count("decisions.applied");
    fullJoin().collect();
    report("*", "");
    assertThat(Metrics.count("decisions.applied")).isEqualTo(before + 1);
    assertThat(Metrics.count("reportErrors")).isZero();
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
