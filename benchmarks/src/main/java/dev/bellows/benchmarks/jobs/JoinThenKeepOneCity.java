package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.sum;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Joins customers, then keeps one city in 100: the side is small, but its estimate is not. */
final class JoinThenKeepOneCity implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    return dailyTotals(oneCity(spark.table("sales").join(spark.table("customers"), "customer_id")));
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return dailyTotals(
        spark.table("sales").join(broadcast(oneCity(spark.table("customers"))), "customer_id"));
  }

  private static Dataset<Row> oneCity(Dataset<Row> rows) {
    return rows.filter(col("city").equalTo("City 7"));
  }

  private static Dataset<Row> dailyTotals(Dataset<Row> rows) {
    return rows.groupBy("city", "day").agg(sum("amount").as("total"));
  }
}
