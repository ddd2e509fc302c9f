package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.sum;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Joins sales and customers with a full outer {@code USING} join, then keeps 1% of the keys. */
final class FullOuterJoinThenFilter implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    return totalsByCity(someKeys(join(spark.table("sales"), spark.table("customers"))));
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return totalsByCity(join(someKeys(spark.table("sales")), someKeys(spark.table("customers"))));
  }

  private static Dataset<Row> join(Dataset<Row> sales, Dataset<Row> customers) {
    return sales.join(customers, "customer_id", "full_outer");
  }

  private static Dataset<Row> someKeys(Dataset<Row> rows) {
    return rows.filter(col("customer_id").mod(100).equalTo(7));
  }

  private static Dataset<Row> totalsByCity(Dataset<Row> rows) {
    return rows.groupBy("city").agg(sum("amount").as("total"), count("*").as("sales"));
  }
}
