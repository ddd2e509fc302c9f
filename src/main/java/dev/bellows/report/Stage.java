package dev.bellows.report;

import static java.util.Comparator.comparingLong;

import dev.bellows.catalyst.Scala;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.AccumulableInfo;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.storage.RDDInfo;
import scala.Option;

/**
 * What one attempt at a stage measured.
 *
 * @param partitions those of the stage's data; a {@code take} runs tasks for only some
 * @param rowsIn rows read from sources and shuffles
 * @param accumulators the value of each accumulator, and so each SQL metric, that its tasks moved
 * @param caches the name of each persisted RDD that it filled or read, by id
 */
public record Stage(
    int id,
    int tasks,
    int partitions,
    long startMillis,
    long endMillis,
    long taskMillis,
    long rowsIn,
    long bytesRead,
    long bytesFetched,
    long bytesShuffled,
    long rowsShuffled,
    long bytesWritten,
    long bytesToDriver,
    Map<Long, Long> accumulators,
    Map<Integer, String> caches) {

  static Stage of(StageInfo info) {
    TaskMetrics tasks = info.taskMetrics();
    Map<Long, Long> accumulators = new HashMap<>();
    for (AccumulableInfo moved : Scala.<AccumulableInfo>list(info.accumulables().values())) {
      accumulators.put(moved.id(), number(moved.value(), 0));
    }
    List<RDDInfo> rdds = Scala.list(info.rddInfos());
    Map<Integer, String> caches = new HashMap<>();
    rdds.stream()
        .filter(rdd -> rdd.storageLevel().isValid())
        .forEach(rdd -> caches.put(rdd.id(), rdd.name()));
    long end = number(info.completionTime(), 0);
    return new Stage(
        info.stageId(),
        info.numTasks(),
        rdds.get(0).numPartitions(),
        number(info.submissionTime(), end),
        end,
        tasks.executorRunTime(),
        tasks.inputMetrics().recordsRead() + tasks.shuffleReadMetrics().recordsRead(),
        tasks.inputMetrics().bytesRead(),
        tasks.shuffleReadMetrics().totalBytesRead(),
        tasks.shuffleWriteMetrics().bytesWritten(),
        tasks.shuffleWriteMetrics().recordsWritten(),
        tasks.outputMetrics().bytesWritten(),
        tasks.resultSize(),
        accumulators,
        caches);
  }

  public long millis() {
    return endMillis - startMillis;
  }

  /** Whether a task of this stage ran the operator, and it handled anything. */
  public boolean ran(SparkPlan operator) {
    return Scala.stream(operator.metrics().values()).anyMatch(this::moved);
  }

  boolean moved(SQLMetric metric) {
    return accumulators.containsKey(metric.id());
  }

  /** The time during which any of the stages was running. */
  public static long elapsedMillis(Stream<Stage> stages) {
    long elapsed = 0;
    long coveredUntil = 0;
    for (Stage stage : stages.sorted(comparingLong(Stage::startMillis)).toList()) {
      elapsed += Math.max(0, stage.endMillis - Math.max(stage.startMillis, coveredUntil));
      coveredUntil = Math.max(coveredUntil, stage.endMillis);
    }
    return elapsed;
  }

  private static long number(Option<Object> value, long fallback) {
    return value.isDefined() && value.get() instanceof Number number
        ? number.longValue()
        : fallback;
  }
}
