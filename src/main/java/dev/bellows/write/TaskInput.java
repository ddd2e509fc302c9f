package dev.bellows.write;

import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.Scala;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.Dependency;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.execution.CoalescedPartitionSpec;
import org.apache.spark.sql.execution.PartialReducerPartitionSpec;
import org.apache.spark.sql.execution.ShufflePartitionSpec;
import org.apache.spark.sql.execution.ShuffledRowRDD;
import org.apache.spark.sql.execution.ShuffledRowRDDPartition;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.jspecify.annotations.Nullable;

/** What one task reads from files and finished shuffles. */
record TaskInput(double bytes, int files) {
  private static final TaskInput NOTHING = new TaskInput(0, 0);

  /** Stands for each task of an input that does not say what it holds. */
  static final TaskInput ONE_SHARE = new TaskInput(1, 0);

  /** One for each partition; empty if any part of the stage has no size. */
  static Optional<List<TaskInput>> allOf(RDD<?> stage) {
    return new Walk().sizes(stage);
  }

  /** The bytes that would take as long to read, if opening a file cost nothing. */
  double work(long fileCost) {
    return bytes + (double) files * fileCost;
  }

  private TaskInput plus(TaskInput other) {
    return new TaskInput(bytes + other.bytes, files + other.files);
  }

  private static final class Walk {
    private final Map<Integer, Optional<List<TaskInput>>> byRdd = new HashMap<>();

    Optional<List<TaskInput>> sizes(RDD<?> step) {
      if (!byRdd.containsKey(step.id())) {
        byRdd.put(step.id(), measure(step));
      }
      return requireNonNull(byRdd.get(step.id()));
    }

    private Optional<List<TaskInput>> measure(RDD<?> step) {
      // What a cache was made from says little about it, and may be gone.
      if (step.getStorageLevel().isValid()) {
        return Optional.empty();
      }
      if (step instanceof ShuffledRowRDD shuffle) {
        return each(step, new Reducers(shuffle)::readBy);
      }
      List<Dependency<?>> inputs = Lineage.dependencies(step);
      if (inputs.isEmpty()) {
        return each(step, Walk::filesOf);
      }
      List<TaskInput> sums = new ArrayList<>(Collections.nCopies(step.getNumPartitions(), NOTHING));
      for (Dependency<?> input : inputs) {
        if (!(input instanceof NarrowDependency<?> narrow) || sizes(input.rdd()).isEmpty()) {
          return Optional.empty();
        }
        List<TaskInput> parents = sizes(input.rdd()).orElseThrow();
        for (int i = 0; i < sums.size(); i++) {
          for (Object parent : Scala.list(narrow.getParents(i))) {
            sums.set(i, sums.get(i).plus(parents.get((Integer) parent)));
          }
        }
      }
      return Optional.of(sums);
    }

    private static Optional<TaskInput> filesOf(Partition partition) {
      return partition instanceof FilePartition split
          ? Optional.of(
              new TaskInput(
                  Arrays.stream(split.files()).mapToDouble(PartitionedFile::length).sum(),
                  split.files().length))
          : Optional.empty();
    }

    private static Optional<List<TaskInput>> each(
        RDD<?> step, Function<Partition, Optional<TaskInput>> size) {
      List<TaskInput> known =
          Arrays.stream(step.partitions()).flatMap(part -> size.apply(part).stream()).toList();
      return known.size() == step.getNumPartitions() ? Optional.of(known) : Optional.empty();
    }
  }

  private static final class Reducers {
    private final ShuffleDependency<?, ?, ?> maps;
    private long @Nullable [] sizes;

    Reducers(ShuffledRowRDD shuffle) {
      this.maps = shuffle.dependency();
    }

    Optional<TaskInput> readBy(Partition partition) {
      return bytesIn(((ShuffledRowRDDPartition) partition).spec())
          .map(bytes -> new TaskInput(bytes.doubleValue(), 0));
    }

    private Optional<Long> bytesIn(ShufflePartitionSpec part) {
      if (part instanceof PartialReducerPartitionSpec piece) {
        return Optional.of(piece.dataSize());
      }
      if (!(part instanceof CoalescedPartitionSpec range)) {
        return Optional.empty();
      }
      return Scala.optional(range.dataSize()).map(Long.class::cast).or(() -> addedUp(range));
    }

    /** Adaptive execution notes no sizes where it coalesced nothing. */
    private Optional<Long> addedUp(CoalescedPartitionSpec range) {
      if (sizes == null) {
        var outputs = (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
        if (!outputs.containsShuffle(maps.shuffleId())
            || outputs.getNumAvailableOutputs(maps.shuffleId()) < maps.rdd().getNumPartitions()) {
          return Optional.empty();
        }
        sizes = outputs.getStatistics(maps).bytesByPartitionId();
      }
      return Optional.of(
          Arrays.stream(sizes, range.startReducerIndex(), range.endReducerIndex()).sum());
    }
  }
}
