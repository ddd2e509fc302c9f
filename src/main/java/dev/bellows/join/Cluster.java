package dev.bellows.join;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Scala;
import dev.bellows.rewrite.Context;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.status.api.v1.ExecutorSummary;

/** The memory and the executors that a join can count on. */
record Cluster(SparkContext spark) {
  /** What Spark sets aside before it divides an executor's heap. */
  private static final long RESERVED = 300 * Bytes.MIB;

  static Cluster of(Context<?> context) {
    return new Cluster(context.session().sparkContext());
  }

  /** A broadcast lives on the driver and on every executor. */
  long smallestHeap() {
    return Math.min(Runtime.getRuntime().maxMemory(), executorHeap());
  }

  /** Those that are up, or those that were asked for while they are still starting. */
  int executors() {
    return spark.isLocal()
        ? 1
        : Math.max(
            Math.max(1, running().size() - 1), spark.conf().getInt("spark.executor.instances", 1));
  }

  int cores() {
    return executors() * tasksPerExecutor();
  }

  /** One task's part of the execution memory that no cached block can take; 0 if unknown. */
  long taskMemory() {
    SparkConf conf = spark.conf();
    double unified =
        conf.getBoolean("spark.memory.offHeap.enabled", false)
            ? (double) conf.getSizeAsBytes("spark.memory.offHeap.size", "0")
            : (executorHeap() - RESERVED) * conf.getDouble("spark.memory.fraction", 0.6);
    double execution = unified * (1 - conf.getDouble("spark.memory.storageFraction", 0.5));
    int tasks = tasksPerExecutor();
    return tasks == 0 ? 0 : (long) (execution / tasks);
  }

  long maxResultSize() {
    long bytes = spark.conf().getSizeAsBytes("spark.driver.maxResultSize", "1g");
    return bytes > 0 ? bytes : Long.MAX_VALUE;
  }

  private int tasksPerExecutor() {
    return running().stream().mapToInt(ExecutorSummary::maxTasks).max().orElse(0);
  }

  private long executorHeap() {
    return spark.isLocal() ? Runtime.getRuntime().maxMemory() : spark.executorMemory() * Bytes.MIB;
  }

  /** The driver is among them. */
  private List<ExecutorSummary> running() {
    return Scala.list(spark.statusStore().executorList(true));
  }
}
