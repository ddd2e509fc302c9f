package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.col;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Writes scattered rows into 100 partitions. */
final class PartitionedWrite implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    return spark.table("landing");
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return untuned(spark).repartition(col("region"));
  }

  @Override
  public String[] partitionColumns() {
    return new String[] {"region"};
  }
}
