package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.when;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Recodes one column of a small table again and again, two codes a step, and filters on it. */
public record RecodeThenFilter(int recodes) implements Job {
  private static final int NEW_CODES = 1_000;

  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    Dataset<Row> days = spark.table("days");
    for (int i = 0; i < recodes; i++) {
      days =
          days.withColumn(
              "week",
              when(col("week").equalTo(2 * i), NEW_CODES + 2 * i)
                  .when(col("week").equalTo(2 * i + 1), NEW_CODES + 2 * i + 1)
                  .otherwise(col("week")));
    }
    return days.filter(col("week").gt(50));
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    Column week =
        when(col("week").lt(2 * recodes), col("week").plus(NEW_CODES)).otherwise(col("week"));
    return spark.table("days").withColumn("week", week).filter(col("week").gt(50));
  }
}
