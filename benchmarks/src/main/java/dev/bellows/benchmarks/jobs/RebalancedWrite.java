package dev.bellows.benchmarks.jobs;

import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A write whose tuned form has a {@code REBALANCE} hint, which stands in for Kyuubi's rule. */
final class RebalancedWrite implements Job {
  private final Function<SparkSession, Dataset<Row>> rows;
  private final List<String> partitionColumns;

  RebalancedWrite(Function<SparkSession, Dataset<Row>> rows, String... partitionColumns) {
    this.rows = rows;
    this.partitionColumns = List.of(partitionColumns);
  }

  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    return rows.apply(spark);
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    return untuned(spark).hint("rebalance", partitionColumns.toArray());
  }

  @Override
  public String[] partitionColumns() {
    return partitionColumns.toArray(String[]::new);
  }
}
