package dev.bellows.benchmarks.tpc;

import dev.bellows.benchmarks.jobs.AlreadyGood;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** One query of a suite. Tuning it by hand changes Spark's settings, and not its text. */
record Query(String sql) implements AlreadyGood {
  /** Some queries give two columns one name, which Parquet refuses. */
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    Dataset<Row> result = spark.sql(sql);
    return result.toDF(
        IntStream.range(0, result.columns().length).mapToObj(i -> "c" + i).toArray(String[]::new));
  }

  @Override
  public Map<String, String> tunedSettings() {
    return Map.of(
        "spark.sql.shuffle.partitions", "8",
        "spark.sql.join.preferSortMergeJoin", "false",
        "spark.sql.adaptive.autoBroadcastJoinThreshold", "32m",
        "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold", "64m",
        "spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold", "64m");
  }
}
