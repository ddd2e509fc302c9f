package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.sum;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** An outer join that keeps its smaller side, which can be hashed but not broadcast. */
final class JoinKeepingEveryCustomer implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    return totals(spark.table("customers"), spark.table("sales"));
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return totals(spark.table("customers").hint("shuffle_hash"), spark.table("sales"));
  }

  private static Dataset<Row> totals(Dataset<Row> customers, Dataset<Row> sales) {
    return customers
        .join(sales, "customer_id", "left")
        .groupBy("city")
        .agg(sum("amount").as("total"));
  }
}
