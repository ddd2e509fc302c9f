package dev.bellows.join;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Scala;
import dev.bellows.rewrite.Context;
import java.util.OptionalLong;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.internal.SQLConf;

/**
 * How large a broadcast may be.
 *
 * @param inMemory for the hash table that is built from the rows
 * @param rowBytes for the rows themselves, which is what Spark's own limits count
 * @param allAtOnce for the tables of all running queries together
 */
record BroadcastLimit(long inMemory, long rowBytes, long allAtOnce) {
  /** The driver holds the rows, the table and its serialized copy at once, beside all else. */
  private static final int HEAP_SHARE = 8;

  /** A table grows by doubling, so while it is built it can need three times its size. */
  private static final int UNSAFE_HEAP_SHARE = 4;

  /** Past this, one thread of the driver builds the table for longer than a shuffle takes. */
  private static final long LARGEST_DEFAULT = 512 * Bytes.MIB;

  /** Stored data is about this many times larger as rows. */
  private static final int EXPANSION = 4;

  /** For a broadcast that Bellows chooses. */
  static BroadcastLimit of(Context<?> context) {
    Cluster cluster = Cluster.of(context);
    OptionalLong chosen = context.settings().maxBroadcastSize();
    long share = Math.min(chosen.orElse(cluster.smallestHeap() / HEAP_SHARE), Long.MAX_VALUE / 2);
    return new BroadcastLimit(
        Math.min(share, chosen.isPresent() ? sparksCap(context.conf()) / 2 : LARGEST_DEFAULT),
        Math.min(cluster.maxResultSize() / 2, usersThreshold(context.conf())),
        2 * share);
  }

  /** The table size past which a broadcast that Spark chose is stopped. */
  static long unsafeAbove(Context<?> context) {
    long fits =
        context
            .settings()
            .maxBroadcastSize()
            .orElseGet(() -> Cluster.of(context).smallestHeap() / UNSAFE_HEAP_SHARE);
    return Math.max(
        Math.min(fits, sparksCap(context.conf())), context.conf().autoBroadcastJoinThreshold());
  }

  /**
   * Whether the lookup costs less than the large side's rows. Each executor is sent a copy, and one
   * thread builds it while all cores would share the shuffle, which costs twice as much a byte.
   */
  static boolean isWorthSending(long rowBytes, int executors, int cores, double storedLargeBytes) {
    return rowBytes * Math.max(executors, cores / 2.0) <= storedLargeBytes * EXPANSION;
  }

  boolean forbidsAll() {
    return inMemory <= 0 || rowBytes <= 0;
  }

  /** Spark fails a larger broadcast; the setting exists from Spark 4.1 on. */
  private static long sparksCap(SQLConf conf) {
    String key = "spark.sql.maxBroadcastTableSize";
    return conf.contains(key)
        ? JavaUtils.byteStringAsBytes(conf.getConfString(key))
        : 8192 * Bytes.MIB;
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
