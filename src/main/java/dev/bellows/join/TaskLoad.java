package dev.bellows.join;

import dev.bellows.catalyst.Executions;
import dev.bellows.rewrite.Context;
import java.util.Arrays;
import org.apache.spark.sql.execution.CoalesceExec;
import org.apache.spark.sql.execution.ObjectProducerExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.internal.SQLConf;

/** A bound on the hash table that one task of a shuffled join builds. */
final class TaskLoad {
  /** About the best that LZ4 does, on the many equal rows of a hot key. */
  private static final int BEST_COMPRESSION = 250;

  private TaskLoad() {}

  static long largest(MeasuredSide built, MeasuredSide streamed, Context<SparkPlan> context) {
    long[] sizes = built.partitionBytes();
    long[] others = streamed.partitionBytes();
    // With more partitions Spark records only their average size, which hides skew.
    int exactUpTo =
        context
            .session()
            .sparkContext()
            .conf()
            .getInt("spark.shuffle.minNumPartitionsToHighlyCompress", 2000);
    if (sizes.length == 0
        || sizes.length != others.length
        || sizes.length > exactUpTo
        || mayBeCoalesced(context)) {
      return built.bytesInMemory();
    }
    long advisory = (Long) context.conf().getConf(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES());
    long minimum = (Long) context.conf().getConf(SQLConf.COALESCE_PARTITIONS_MIN_PARTITION_SIZE());
    return largest(built.bytesInMemory(), sizes, others, advisory + 2 * minimum);
  }

  /** The worst run of neighbouring partitions that Spark could merge into one task. */
  static long largest(long inMemory, long[] sizes, long[] others, long taskBytes) {
    double expansion = (double) inMemory / (double) Math.max(1, Arrays.stream(sizes).sum());
    long median = Arrays.stream(sizes).sorted().toArray()[sizes.length / 2];
    // Spark knows only compressed sizes, and a partition's excess may be one key repeated.
    double[] tables =
        Arrays.stream(sizes)
            .mapToDouble(
                size -> size * expansion + (double) Math.max(0, size - median) * BEST_COMPRESSION)
            .toArray();
    double worst = 0;
    double table = 0;
    long read = 0;
    int first = 0;
    for (int last = 0; last < sizes.length; last++) {
      table += tables[last];
      read += sizes[last] + others[last];
      for (; read > taskBytes && first < last; first++) {
        table -= tables[first];
        read -= sizes[first] + others[first];
      }
      worst = Math.max(worst, table);
    }
    return Math.min(inMemory, (long) worst);
  }

  /** A task frees its tables only when it ends, and an RDD may be coalesced out of our sight. */
  private static boolean mayBeCoalesced(Context<SparkPlan> context) {
    return Executions.currentId(context.session()).isEmpty()
        || context.root() instanceof ObjectProducerExec
        || context.ancestors().stream().anyMatch(CoalesceExec.class::isInstance);
  }
}
