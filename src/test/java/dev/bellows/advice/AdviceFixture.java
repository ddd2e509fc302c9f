package dev.bellows.advice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.report.Metrics;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.AfterEach;

/** A session with its floors lifted, and the advice that it has been given. */
abstract class AdviceFixture {
  final SparkSession spark = Sessions.bellows();

  @AfterEach
  void leavesNoCacheAndNoError() {
    spark.catalog().clearCache();
    assertThat(Metrics.count("reportErrors")).isZero();
  }

  Dataset<Row> sales() {
    return Tables.sales(spark);
  }

  static void run(Dataset<Row> rows) {
    rows.write().format("noop").mode("append").save();
  }

  static String freshPath() {
    return Folders.fresh("out").toString();
  }

  /** Requires the advice exactly once, at a line of the test; goes on to its text. */
  AbstractStringAssert<?> advises(String name) {
    List<Row> advice = advice(name);
    assertThat(advice).hasSize(1);
    assertThat(advice.get(0).<String>getAs("call_site")).matches("\\w+\\.java:\\d+");
    return assertThat(advice.get(0).mkString(" | "));
  }

  void isSilentOn(String name) {
    assertThat(advice(name)).isEmpty();
  }

  List<Row> advice(String name) {
    return spark
        .sql("SELECT * FROM bellows_report() WHERE outcome = 'advice'")
        .collectAsList()
        .stream()
        .filter(row -> row.getAs("rule").equals(name))
        .toList();
  }
}
