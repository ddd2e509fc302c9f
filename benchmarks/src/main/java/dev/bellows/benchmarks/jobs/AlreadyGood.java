package dev.bellows.benchmarks.jobs;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A job that an expert would leave as it is, and that Bellows must not slow down. */
public interface AlreadyGood extends Job {
  @Override
  default Dataset<Row> tuned(SparkSession spark) {
    return untuned(spark);
  }
}
