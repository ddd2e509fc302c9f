package dev.bellows.benchmarks.jobs;

import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A Spark job in two spellings that give the same rows. Its result is written as Parquet. */
public interface Job {
  /** The job as people write it. Stock Spark and Bellows both run this. */
  Dataset<Row> untuned(SparkSession spark);

  /** The job as an expert would rewrite it for stock Spark. */
  Dataset<Row> tuned(SparkSession spark);

  /** The Spark settings that the expert would change as well. */
  default Map<String, String> tunedSettings() {
    return Map.of();
  }

  /** The columns that the result is partitioned by on disk. */
  default String[] partitionColumns() {
    return new String[0];
  }
}
