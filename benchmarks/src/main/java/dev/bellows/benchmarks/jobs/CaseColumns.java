package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.when;

import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Adds when/otherwise columns: 30 of them to 3M rows, and more of them to as many fewer rows. */
record CaseColumns(int columns) implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    Dataset<Row> rows = spark.table("landing").filter(col("event_id").mod(4 * columns).lt(90));
    for (int i = 0; i < columns; i++) {
      rows =
          rows.withColumn(
              "band_" + i,
              when(col("amount").lt(10 + i), col("region").plus(i))
                  .when(
                      col("amount").lt(100 + i).and(col("region").gt(i)), col("region").multiply(2))
                  .when(col("customer_id").mod(i + 2).equalTo(0), -1)
                  .otherwise(0));
    }
    return rows;
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return untuned(spark);
  }

  @Override
  public Map<String, String> tunedSettings() {
    return Map.of("spark.sql.codegen.hugeMethodLimit", "8000");
  }
}
