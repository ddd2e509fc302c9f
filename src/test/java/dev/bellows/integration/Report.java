package dev.bellows.integration;

import static java.util.stream.Collectors.toCollection;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A session's {@code bellows_report()}, as a user reads it. */
record Report(List<Row> rows) {
  static Report of(SparkSession spark) {
    return new Report(spark.sql("SELECT * FROM bellows_report()").collectAsList());
  }

  Set<String> applied() {
    return rules("applied");
  }

  Set<String> failed() {
    return rules("failed");
  }

  Set<String> rules(String outcome) {
    return rows.stream()
        .filter(row -> outcome.equals(row.getAs("outcome")))
        .map(row -> row.<String>getAs("rule"))
        .collect(toCollection(TreeSet::new));
  }
}
