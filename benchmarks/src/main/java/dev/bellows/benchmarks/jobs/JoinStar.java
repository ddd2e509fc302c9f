package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.sum;

import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Joins five lookups made from RDDs, each on a key of its own. */
final class JoinStar implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    return totals(spark, UnaryOperator.identity());
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return totals(spark, lookup -> broadcast(lookup));
  }

  private static Dataset<Row> totals(SparkSession spark, UnaryOperator<Dataset<Row>> hint) {
    List<Dataset<Row>> lookups =
        List.of(
            JoinLookups.products(spark),
            JoinLookups.grouping(spark, "store_id", 500, "region", 5),
            JoinLookups.grouping(spark, "quantity", 21, "pack", 2),
            JoinLookups.grouping(spark, "month", 13, "season", 4),
            JoinLookups.grouping(spark, "cohort", 100, "segment", 3));
    Dataset<Row> rows =
        spark
            .table("sales")
            .withColumn("month", expr("month(day)"))
            .withColumn("cohort", expr("int(customer_id % 100)"));
    for (Dataset<Row> lookup : lookups) {
      rows = rows.join(hint.apply(lookup), lookup.columns()[0]);
    }
    return rows.groupBy("category", "region", "pack", "season", "segment")
        .agg(sum("amount").as("total"));
  }
}
