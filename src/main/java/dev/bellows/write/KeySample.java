package dev.bellows.write;

import java.io.File;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.util.Utils;

/** How a write's partition values are spread over its tasks, seen in the first rows of a few. */
record KeySample(int tasks, List<Seen> sampled) {
  static final int MIN_TASKS = 2;
  static final int ROWS_READ_PER_TASK = 16_384;

  private static final int MAX_SAMPLED_TASKS = 8;

  /** Bounds a sample whose rows are multiplied by a join or a generator. */
  private static final int ROWS_MADE_PER_TASK = 1 << 20;

  /**
   * What one task met.
   *
   * @param values the rows of each value's hash, so that no value leaves its executor
   * @param growth rows made for each row read
   * @param freeDisk the bytes free where the executor keeps shuffles
   */
  record Seen(Map<Integer, Integer> values, double growth, long freeDisk) implements Serializable {}

  /** Runs one wave of tasks, or more for a union, whose branches may be unlike each other. */
  static KeySample take(RDD<InternalRow> keys, int branches, int cores) {
    int tasks = keys.getNumPartitions();
    int count = Math.min(tasks, Math.min(Math.max(MIN_TASKS * branches, cores), MAX_SAMPLED_TASKS));
    List<Integer> evenlySpaced =
        IntStream.range(0, count).mapToObj(i -> (2 * i + 1) * tasks / (2 * count)).toList();
    Map<Integer, Seen> seen = new ConcurrentHashMap<>();
    RunningJob.submit(
            keys,
            new Look(),
            evenlySpaced,
            (task, bytes) -> seen.put(task, Utils.deserialize(bytes, Seen.class.getClassLoader())))
        .await();
    return new KeySample(tasks, List.copyOf(seen.values()));
  }

  double valuesPerTask() {
    return sampled.stream().mapToInt(task -> task.values().size()).average().orElse(0);
  }

  /** Whether different tasks meet the same values, so that each writes its own file for them. */
  boolean isScattered() {
    return valuesPerTask() > 1 && repeats() >= files() / 5.0;
  }

  /** The files that a shuffle would save, if all tasks repeat as many values as the sampled. */
  double surplusFiles() {
    return repeats() * (tasks - 1.0) / (sampled.size() - 1);
  }

  /** The highest, since too low a figure would make a large shuffle look cheap. */
  double growth() {
    return sampled.stream().mapToDouble(Seen::growth).max().orElse(1);
  }

  long leastFreeDisk() {
    return sampled.stream().mapToLong(Seen::freeDisk).min().orElse(0);
  }

  long values() {
    return rowsByValue().size();
  }

  /** The share of the rows that have the most frequent value. */
  double largestShare() {
    var rows = rowsByValue().values().stream().mapToInt(Integer::intValue).summaryStatistics();
    return (double) rows.getMax() / rows.getSum();
  }

  private Map<Integer, Integer> rowsByValue() {
    Map<Integer, Integer> rows = new HashMap<>();
    sampled.forEach(
        task -> task.values().forEach((value, n) -> rows.merge(value, n, Integer::sum)));
    return rows;
  }

  private long files() {
    return sampled.stream().mapToLong(task -> task.values().size()).sum();
  }

  private long repeats() {
    return files() - values();
  }

  /**
   * Answers in bytes, since Kryo cannot ship a record and may demand that classes be registered.
   */
  private static final class Look implements RunningJob.Work<InternalRow, byte[]> {
    private static final long serialVersionUID = 1;

    @Override
    public byte[] apply(scala.collection.Iterator<InternalRow> rows) {
      return Utils.serialize(see(rows));
    }

    private static Seen see(scala.collection.Iterator<InternalRow> rows) {
      Map<Integer, Integer> hashes = new HashMap<>();
      int made = 0;
      try {
        for (; made < ROWS_MADE_PER_TASK && rows.hasNext(); made++) {
          hashes.merge(rows.next().hashCode(), 1, Integer::sum);
        }
      } catch (Exception badRowOrFile) {
        // The write itself meets the same error, and reports it as stock Spark does.
        return new Seen(Map.of(), 1, freeDisk());
      }
      // A scan counts whole batches; a local table and a shuffle count nothing.
      long read =
          Math.min(
              TaskContext.get().taskMetrics().inputMetrics().recordsRead(), ROWS_READ_PER_TASK);
      double growth = read == 0 ? 1 : (double) made / read;
      return new Seen(hashes, growth, freeDisk());
    }

    /** Folders that report the same total size are taken to share a disk. */
    private static long freeDisk() {
      return Arrays.stream(SparkEnv.get().blockManager().diskBlockManager().localDirs())
          .collect(Collectors.toMap(File::getTotalSpace, File::getUsableSpace, Math::min))
          .values()
          .stream()
          .mapToLong(Long::longValue)
          .sum();
    }
  }
}
