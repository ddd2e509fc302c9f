package dev.bellows.write;

import dev.bellows.rewrite.Driver;
import org.apache.spark.sql.SparkSessionExtensions;

/** Where the write rules run, in order. */
public final class WriteRules {
  private WriteRules() {}

  public static void inject(SparkSessionExtensions spark) {
    spark.injectPreCBORule(s -> new Driver<>(s, new ClusterPartitionedWrite()));
  }
}
