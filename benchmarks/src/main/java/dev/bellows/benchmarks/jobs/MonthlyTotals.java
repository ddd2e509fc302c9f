package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.month;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.year;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The reference job: a year of sales, summed by month and by the customer's city. */
public final class MonthlyTotals implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    return totals(withTextKey(salesOfOneYear(spark)), withTextKey(spark.table("customers")));
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return totals(salesOfOneYear(spark), broadcast(spark.table("customers")))
        .repartition(col("year"), col("month"));
  }

  @Override
  public String[] partitionColumns() {
    return new String[] {"year", "month"};
  }

  private static Dataset<Row> salesOfOneYear(SparkSession spark) {
    return spark
        .table("sales")
        .filter(col("day").between("2026-01-01", "2026-12-31"))
        .select("sale_id", "day", "customer_id", "product_id", "amount")
        .na()
        .drop(new String[] {"customer_id", "amount"});
  }

  private static Dataset<Row> withTextKey(Dataset<Row> table) {
    return table.withColumn("customer_id", col("customer_id").cast("string"));
  }

  private static Dataset<Row> totals(Dataset<Row> sales, Dataset<Row> customers) {
    return sales
        .join(customers, "customer_id", "left")
        .groupBy(year(col("day")).as("year"), month(col("day")).as("month"), col("city"))
        .agg(sum("amount").as("total"), count("*").as("sales"));
  }
}
