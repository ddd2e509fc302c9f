package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.sum;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Joins a 1,000-row lookup made from an RDD, whose size Spark cannot estimate. */
final class JoinRddLookup implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    return totalsByCategory(spark, JoinLookups.products(spark));
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return totalsByCategory(spark, broadcast(JoinLookups.products(spark)));
  }

  private static Dataset<Row> totalsByCategory(SparkSession spark, Dataset<Row> products) {
    return spark
        .table("sales")
        .join(products, "product_id")
        .groupBy("category")
        .agg(sum("amount").as("total"));
  }
}
