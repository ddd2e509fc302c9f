package dev.bellows.benchmarks.demo;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** What Bellows decides in a session from the moment that this object is made. */
final class Decisions {
  private final SparkSession spark;
  private final long lastEarlierQuery;

  Decisions(SparkSession spark) {
    this.spark = spark;
    this.lastEarlierQuery = report().mapToLong(Decisions::queryId).max().orElse(Long.MIN_VALUE);
  }

  List<String> describe() {
    List<String> lines =
        report()
            .filter(decision -> queryId(decision) > lastEarlierQuery)
            .map(Decisions::describe)
            .distinct()
            .toList();
    return lines.isEmpty() ? List.of("Nothing: no rule concerns this query.") : lines;
  }

  private static String describe(Row decision) {
    String explanation =
        Stream.of("subject", "reason", "evidence")
            .map(decision::<String>getAs)
            .filter(text -> !text.isEmpty())
            .collect(Collectors.joining("; "));
    return "%-8s %s: %s".formatted(decision.getAs("outcome"), decision.getAs("rule"), explanation);
  }

  private Stream<Row> report() {
    return spark.sql("SELECT * FROM bellows_report()").collectAsList().stream();
  }

  private static long queryId(Row decision) {
    return decision.<Long>getAs("query_id");
  }
}
