package dev.bellows.filter;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.MeasuredShare;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Tag;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.rdd.PartitionPruningRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.CoalescedPartitionSpec;
import org.apache.spark.sql.execution.ShufflePartitionSpec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import org.apache.spark.sql.execution.joins.HashedRelation;
import org.apache.spark.sql.execution.joins.UnsafeHashedRelation;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.Utils;
import scala.Function1;
import scala.reflect.ClassTag$;

/** Reads keys from the very rows that a join will use: a finished broadcast or shuffle. */
record FinishedSide(QueryStageExec stage) {
  /** One thread of the driver reads a broadcast. */
  private static final long MAX_BROADCAST_ROWS = 2_000_000;

  private static final long MAX_BROADCAST_BYTES = 256 * Bytes.MIB;

  private static final long MAX_SHUFFLED_ROWS = 8_000_000;

  private static final long MAX_SHUFFLED_BYTES = 4096 * Bytes.MIB;
  private static final long ROWS_PER_TASK = 1_000_000;

  /** Each task sends the driver a Bloom filter for each key, and together they stay in 32 MiB. */
  private static final long MAX_EXPECTED_VALUES = 4_000_000;

  /** Spark plans again after each stage, and the keys are read only once. */
  private static final Tag<Map<KeyBounds, KeySet>> READ = new Tag<>("joinKeys");

  static Optional<FinishedSide> of(SparkPlan source) {
    return source instanceof QueryStageExec stage && stage.isMaterialized()
        ? Optional.of(new FinishedSide(stage))
        : Optional.empty();
  }

  long rows() {
    return MeasuredShare.rowsOf(stage).orElse(Long.MAX_VALUE);
  }

  boolean isBroadcast() {
    return stage instanceof BroadcastQueryStageExec;
  }

  boolean isWithinLimits() {
    long bytes = stage.getRuntimeStatistics().sizeInBytes().toLong();
    return isBroadcast()
        ? rows() <= MAX_BROADCAST_ROWS && bytes <= MAX_BROADCAST_BYTES
        : rows() <= MAX_SHUFFLED_ROWS && bytes <= MAX_SHUFFLED_BYTES;
  }

  /** In one pass over the rows. */
  Map<KeyBounds, KeySet> read(List<KeyBounds> wanted) {
    Map<KeyBounds, KeySet> known = new HashMap<>(READ.of(stage).orElse(Map.of()));
    List<KeyBounds> missing =
        wanted.stream().distinct().filter(key -> !known.containsKey(key)).toList();
    if (!missing.isEmpty()) {
      List<KeyBounds> bound = missing.stream().map(key -> key.boundTo(stage)).toList();
      long expected = Math.min(rows(), MAX_EXPECTED_VALUES / bound.size());
      List<KeySet> sets =
          isBroadcast() && !stage.supportsColumnar()
              ? KeyBounds.collect(bound, broadcastRows(), expected)
              : readByJob(bound, expected);
      for (int i = 0; i < missing.size(); i++) {
        known.put(missing.get(i), sets.get(i).finish());
      }
      READ.set(stage, known);
    }
    return known;
  }

  private scala.collection.Iterator<InternalRow> broadcastRows() {
    Object table = stage.executeBroadcast().value();
    if (table instanceof HashedRelation shared) {
      HashedRelation hashed = shared.asReadOnlyCopy();
      // Each kind of table has only one way to give every row once.
      return hashed instanceof UnsafeHashedRelation
          ? hashed.valuesWithKeyIndex().map(value -> value.getValue())
          : hashed.keys().flatMap(key -> hashed.get(key));
    }
    return Scala.seq(List.of((InternalRow[]) table)).iterator();
  }

  /** Rows, or a native engine's batches of them. */
  private RDD<?> content() {
    if (!(stage instanceof ShuffleQueryStageExec shuffled)) {
      // Each partition of a broadcast has all of it.
      return PartitionPruningRDD.create(
          stage.executeColumnar(),
          (Function1<Object, Object> & Serializable) index -> index.equals(0));
    }
    ShuffleExchangeLike shuffle = shuffled.shuffle();
    int partitions = shuffle.numPartitions();
    int tasks = (int) Math.min(partitions, 1 + rows() / ROWS_PER_TASK);
    ShufflePartitionSpec[] slices =
        IntStream.range(0, tasks)
            .mapToObj(
                i ->
                    new CoalescedPartitionSpec(
                        i * partitions / tasks, (i + 1) * partitions / tasks, scala.Option.empty()))
            .toArray(ShufflePartitionSpec[]::new);
    return shuffle.getShuffleRDD(slices);
  }

  private List<KeySet> readByJob(List<KeyBounds> keys, long expected) {
    @SuppressWarnings("unchecked") // It is only read.
    RDD<Object> content = (RDD<Object>) content();
    // As bytes, which pass any serializer, also Kryo with required registration.
    List<byte[]> parts =
        content
            .mapPartitions(
                new Collect(keys, expected, stage.supportsColumnar()),
                false,
                ClassTag$.MODULE$.<byte[]>apply(byte[].class))
            .toJavaRDD()
            .collect();
    List<KeySet> all = keys.stream().map(key -> key.emptySet(expected)).toList();
    for (byte[] part : parts) {
      List<KeySet> sets = Utils.deserialize(part, KeySet.class.getClassLoader());
      for (int i = 0; i < all.size(); i++) {
        all.get(i).addAll(sets.get(i));
      }
    }
    return all;
  }

  private record Collect(List<KeyBounds> keys, long expected, boolean inBatches)
      implements Function1<scala.collection.Iterator<Object>, scala.collection.Iterator<byte[]>>,
          Serializable {
    @Override
    public scala.collection.Iterator<byte[]> apply(scala.collection.Iterator<Object> content) {
      scala.collection.Iterator<InternalRow> rows =
          inBatches
              ? content.flatMap(batch -> Scala.iterator(((ColumnarBatch) batch).rowIterator()))
              : content.map(InternalRow.class::cast);
      return Scala.seqOf(Utils.serialize(KeyBounds.collect(keys, rows, expected))).iterator();
    }
  }
}
