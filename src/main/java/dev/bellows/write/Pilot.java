package dev.bellows.write;

import dev.bellows.catalyst.Scala;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.Dependency;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.datasources.BasicWriteTaskStats;
import org.apache.spark.sql.execution.datasources.WriteTaskResult;
import org.apache.spark.util.LongAccumulator;

/**
 * Runs the first tasks of a write to learn how large their files are. Those files are part of the
 * output, so no row is computed twice, and the rest is submitted before a core falls idle.
 */
final class Pilot implements AutoCloseable {
  private final RDD<WriterCommitMessage> write;
  private final int tasks;
  private final Map<Integer, WriterCommitMessage> results = new ConcurrentSkipListMap<>();
  private final CompletableFuture<Boolean> heardEnough = new CompletableFuture<>();
  private final int enough;
  private final LongAccumulator holdingTasks;
  private final RunningJob<?> job;

  Pilot(RDD<WriterCommitMessage> write, int cores) {
    this.write = write;
    this.tasks = tasksFor(cores);
    this.enough = tasks - cores;
    this.holdingTasks = write.context().longAccumulator();
    this.job = submit(0, tasks);
  }

  /** When half a wave has ended, a full one is still running. */
  static int tasksFor(int cores) {
    return cores + (cores + 1) / 2;
  }

  int tasks() {
    return tasks;
  }

  /** The bytes written by each of the first tasks to end. */
  Map<Integer, Long> awaitFirstFiles() {
    job.awaitOr(heardEnough);
    return results.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, task -> bytesIn(task.getValue())));
  }

  /** Whether a task that has ended had {@link HeldResources}. */
  boolean sawHeldResources() {
    return !holdingTasks.isZero();
  }

  /** Runs the write's other tasks below this index. Spark collects and commits what it returns. */
  RDD<WriterCommitMessage> finishWith(int allTasks) {
    job.awaitWith(submit(tasks, allTasks));
    return new Results(write, List.copyOf(results.values()));
  }

  @Override
  public void close() {
    job.cancel();
  }

  private RunningJob<?> submit(int from, int to) {
    return RunningJob.submit(
        write,
        new OnlyMessage(holdingTasks),
        IntStream.range(from, to).boxed().toList(),
        (task, result) -> {
          results.put(task, result);
          if (results.size() >= enough) {
            heardEnough.complete(true);
          }
        });
  }

  private static long bytesIn(WriterCommitMessage result) {
    return Scala.stream(((WriteTaskResult) result).summary().stats())
        .mapToLong(stats -> stats instanceof BasicWriteTaskStats basic ? basic.numBytes() : 0)
        .sum();
  }

  private record OnlyMessage(LongAccumulator holdingTasks)
      implements RunningJob.Work<WriterCommitMessage, WriterCommitMessage> {
    @Override
    public WriterCommitMessage apply(scala.collection.Iterator<WriterCommitMessage> messages) {
      WriterCommitMessage message = messages.next();
      if (HeldResources.areSeenIn(TaskContext.get())) {
        holdingTasks.add(1);
      }
      return message;
    }
  }

  /** Unlike {@code parallelize}, this asks no class to be registered with Kryo. */
  private static final class Results extends RDD<WriterCommitMessage> {
    private static final long serialVersionUID = 1;

    private record Result(int index, WriterCommitMessage message) implements Partition {}

    private final transient List<WriterCommitMessage> messages;

    Results(RDD<WriterCommitMessage> write, List<WriterCommitMessage> messages) {
      super(write.context(), Scala.<Dependency<?>>seq(List.of()), write.elementClassTag());
      this.messages = messages;
    }

    @Override
    public Partition[] getPartitions() {
      return IntStream.range(0, messages.size())
          .mapToObj(index -> new Result(index, messages.get(index)))
          .toArray(Partition[]::new);
    }

    @Override
    public scala.collection.Iterator<WriterCommitMessage> compute(
        Partition partition, TaskContext task) {
      return Scala.seqOf(((Result) partition).message()).iterator();
    }
  }
}
