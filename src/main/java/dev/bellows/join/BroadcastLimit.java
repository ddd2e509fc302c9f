package dev.bellows.join;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Scala;
import dev.bellows.rewrite.Context;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.internal.SQLConf;

/**
 * How large a broadcast may be.
 *
 * @param inMemory for the hash table that is built from the rows
 * @param rowBytes for the rows themselves, which is what Spark's own limits count
 */
record BroadcastLimit(long inMemory, long rowBytes) {
  /** The driver holds the rows, the table and its serialized copy at once, beside all else. */
  private static final int HEAP_SHARE = 8;

  /** Past this, one thread of the driver builds the table for longer than a shuffle takes. */
  private static final long LARGEST_DEFAULT = 512 * Bytes.MIB;

  static BroadcastLimit of(Context<?> context) {
    SparkContext spark = context.session().sparkContext();
    long inMemory = context.settings().maxBroadcastSize().orElseGet(() -> byMemory(spark));
    long maxResultSize = spark.conf().getSizeAsBytes("spark.driver.maxResultSize", "1g");
    long collectable = maxResultSize > 0 ? maxResultSize / 2 : Long.MAX_VALUE;
    return new BroadcastLimit(inMemory, Math.min(collectable, usersThreshold(context.conf())));
  }

  boolean forbidsAll() {
    return inMemory <= 0 || rowBytes <= 0;
  }

  private static long byMemory(SparkContext spark) {
    long heap = Runtime.getRuntime().maxMemory();
    if (!spark.isLocal()) {
      heap = Math.min(heap, spark.executorMemory() * Bytes.MIB);
    }
    return Math.min(heap / HEAP_SHARE, LARGEST_DEFAULT);
  }

  /** A threshold that the user set is a ceiling; Spark's default is not. */
  private static long usersThreshold(SQLConf conf) {
    long threshold =
        conf.contains(SQLConf.AUTO_BROADCASTJOIN_THRESHOLD().key())
            ? conf.autoBroadcastJoinThreshold()
            : Long.MAX_VALUE;
    return threshold < 0
        ? threshold
        : Scala.optional(conf.getConf(SQLConf.ADAPTIVE_AUTO_BROADCASTJOIN_THRESHOLD()))
            .map(Long.class::cast)
            .orElse(threshold);
  }
}
