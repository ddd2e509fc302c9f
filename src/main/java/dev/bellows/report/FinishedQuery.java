package dev.bellows.report;

import dev.bellows.catalyst.Scala;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;

/**
 * A query that has run, with what was measured. Nobody keeps one: it holds the whole plan.
 *
 * @param action Spark's name for it, such as {@code collect}
 * @param stages those that ran, in the order in which they ended
 */
public record FinishedQuery(
    QueryOrigin origin,
    QueryExecution plans,
    String action,
    long millis,
    Operators operators,
    List<Stage> stages) {

  public SparkContext context() {
    SparkSession session = plans.sparkSession();
    return session.sparkContext();
  }

  /** How many tasks the executors can run at once. */
  public int taskSlots() {
    return Scala.stream(context().statusStore().executorList(true))
        .mapToInt(executor -> executor.maxTasks())
        .sum();
  }

  public Stream<Stage> stagesOf(SparkPlan operator) {
    return stages.stream().filter(stage -> stage.ran(operator));
  }

  public boolean ran(SparkPlan operator) {
    return stagesOf(operator).findAny().isPresent();
  }

  public long millisOf(SparkPlan operator) {
    return Stage.elapsedMillis(stagesOf(operator));
  }

  /** Zero if the operator has no such metric. */
  public long metric(SparkPlan operator, String name) {
    return Scala.optional(operator.metrics().get(name)).map(this::valueOf).orElse(0L);
  }

  public long rowsOut(SparkPlan operator) {
    return metric(operator, "numOutputRows");
  }

  public long total(ToLongFunction<Stage> measure) {
    return stages.stream().mapToLong(measure).sum();
  }

  /** A stage's copy comes first: running the DataFrame again resets the plan's own. */
  private long valueOf(SQLMetric metric) {
    return stages.stream()
        .filter(stage -> stage.moved(metric))
        .mapToLong(stage -> stage.accumulators().getOrDefault(metric.id(), 0L))
        .max()
        .orElseGet(metric::value);
  }
}
