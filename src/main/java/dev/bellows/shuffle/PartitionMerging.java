package dev.bellows.shuffle;

import org.apache.spark.sql.internal.SQLConf;

/** The settings by which adaptive execution merges small shuffle partitions. */
final class PartitionMerging {
  private PartitionMerging() {}

  /**
   * False too for the plan that fills a cache, which Spark makes with automatic bucketed scans off.
   * Later queries would inherit its few partitions, however much work they bring.
   */
  static boolean isLeftToSpark(SQLConf conf) {
    return conf.coalesceShufflePartitionsEnabled()
        && conf.autoBucketedScanEnabled()
        && !conf.contains(SQLConf.COALESCE_PARTITIONS_MIN_PARTITION_NUM().key())
        && !conf.contains(SQLConf.COALESCE_PARTITIONS_MIN_PARTITION_SIZE().key())
        && !conf.contains(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES().key());
  }
}
