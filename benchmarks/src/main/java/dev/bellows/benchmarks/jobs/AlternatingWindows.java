package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lag;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.expressions.Window;

/** Adds twelve window columns to a million sales, alternating over three keys. */
final class AlternatingWindows implements Job {
  private static final int COLUMNS = 12;
  private static final List<String> KEYS = List.of("customer_id", "product_id", "store_id");

  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    Dataset<Row> sales = sales(spark);
    for (int i = 0; i < COLUMNS; i++) {
      sales = sales.withColumn("earlier_" + i, earlierAmount(i));
    }
    return sales;
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    Stream<Column> windows =
        IntStream.range(0, COLUMNS).mapToObj(i -> earlierAmount(i).as("earlier_" + i));
    return sales(spark).select(Stream.concat(Stream.of(col("*")), windows).toArray(Column[]::new));
  }

  private static Dataset<Row> sales(SparkSession spark) {
    return spark.table("sales").filter(col("day").lt("2025-02-01"));
  }

  private static Column earlierAmount(int i) {
    return lag(col("amount"), 1 + i / KEYS.size())
        .over(Window.partitionBy(KEYS.get(i % KEYS.size())).orderBy("sale_id"));
  }
}
