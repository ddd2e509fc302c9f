package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.col;

import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Adds columns to a small table one call at a time; the cost is in building the DataFrame. */
public record WithColumnLoop(int calls) implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    Dataset<Row> days = spark.table("days");
    for (int i = 0; i < calls; i++) {
      days = days.withColumn("feature_" + i, feature(i));
    }
    return days;
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    Stream<Column> features =
        IntStream.range(0, calls).mapToObj(i -> feature(i).as("feature_" + i));
    return spark
        .table("days")
        .select(Stream.concat(Stream.of(col("*")), features).toArray(Column[]::new));
  }

  private static Column feature(int i) {
    return col("day_number").multiply(i).plus(col("week"));
  }
}
