package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.col;

import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Casts and renames each column of a wide table in a loop, with a filter every 50 columns. */
record CastAndRename(int width) implements Job {
  private static final int FILTER_EVERY = 50;

  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    Dataset<Row> table = raw(spark);
    for (int i = 0; i < width; i++) {
      table = table.withColumn("raw_" + i, typed(i)).withColumnRenamed("raw_" + i, "field_" + i);
      if (i % FILTER_EVERY == 0) {
        table = table.filter(isValid(i));
      }
    }
    return table;
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return raw(spark)
        .select(
            IntStream.range(0, width)
                .mapToObj(i -> typed(i).as("field_" + i))
                .toArray(Column[]::new))
        .filter(
            IntStream.iterate(0, i -> i < width, i -> i + FILTER_EVERY)
                .mapToObj(CastAndRename::isValid)
                .reduce(Column::and)
                .orElseThrow());
  }

  private Dataset<Row> raw(SparkSession spark) {
    return spark
        .table("days")
        .select(
            IntStream.range(0, width)
                .mapToObj(i -> col("day_number").plus(i).cast("string").as("raw_" + i))
                .toArray(Column[]::new));
  }

  private static Column typed(int i) {
    return col("raw_" + i).cast("int");
  }

  private static Column isValid(int i) {
    return col("field_" + i).gt(i);
  }
}
