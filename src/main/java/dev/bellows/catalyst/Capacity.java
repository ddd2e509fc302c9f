package dev.bellows.catalyst;

import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.status.api.v1.ExecutorSummary;

/**
 * What the executors offer.
 *
 * @param cores the tasks that can run at once now
 * @param mostCores the same once every executor that Spark may ask for has started
 * @param taskMemory one task's part of the memory for sorting and caching
 */
public record Capacity(int cores, double mostCores, long taskMemory, long hosts) {
  public static Capacity of(SparkContext spark) {
    List<ExecutorSummary> executors =
        Scala.stream(spark.statusStore().executorList(true))
            .filter(executor -> executor.maxTasks() > 0)
            .toList();
    int running = executors.stream().mapToInt(ExecutorSummary::maxTasks).sum();
    int cores = running > 0 ? running : spark.defaultParallelism();
    SparkConf conf = spark.conf();
    int mostExecutors =
        conf.getBoolean("spark.dynamicAllocation.enabled", false)
            ? conf.getInt("spark.dynamicAllocation.maxExecutors", Integer.MAX_VALUE)
            : conf.getInt("spark.executor.instances", 1);
    double coresEach = (double) cores / Math.max(1, executors.size());
    return new Capacity(
        cores,
        spark.isLocal() ? cores : Math.max(cores, mostExecutors * coresEach),
        executors.stream().mapToLong(each -> each.maxMemory() / each.maxTasks()).min().orElse(0),
        Math.max(1, executors.stream().map(Capacity::host).distinct().count()));
  }

  private static String host(ExecutorSummary executor) {
    return StringUtils.substringBeforeLast(executor.hostPort(), ":");
  }
}
