package dev.bellows.benchmarks.jobs;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A job whose two spellings are SQL. */
record SqlJob(String untunedSql, String tunedSql) implements Job {
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    return spark.sql(untunedSql);
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return spark.sql(tunedSql);
  }
}
