package dev.bellows.report;

import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerUnpersistRDD;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart;

/** Gathers the stages of each SQL execution, off the query's thread, for the {@link Reporter}. */
final class QueryListener extends SparkListener {
  /** Spark drops events under load, so an end may never be heard. */
  private static final int MAX_RUNNING = 2000;

  private final Map<Long, Execution> executions = new LRUMap<>(MAX_RUNNING, 16);
  private final Map<Integer, Long> executionOfStage = new LRUMap<>(MAX_RUNNING, 16);
  private final Reporter reporter;
  private final Guard guard;

  QueryListener(Reporter reporter, Guard guard) {
    this.reporter = reporter;
    this.guard = guard;
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionStart start) {
      guard.run("query start", () -> executions.put(start.executionId(), new Execution(start)));
    } else if (event instanceof SparkListenerSQLExecutionEnd end) {
      Execution execution = executions.remove(end.executionId());
      if (execution != null) {
        guard.run("query end", () -> reporter.report(execution, end));
      }
    } else if (event instanceof CatchUp marker) {
      marker.arrive();
    }
  }

  @Override
  public void onStageSubmitted(SparkListenerStageSubmitted event) {
    Properties properties = event.properties();
    if (properties != null) {
      long id = NumberUtils.toLong(properties.getProperty(SQLExecution.EXECUTION_ID_KEY()), -1);
      Execution execution = executions.get(id);
      if (execution != null) {
        execution.noteStageProperties(properties);
        executionOfStage.put(event.stageInfo().stageId(), id);
      }
    }
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted event) {
    guard.run(
        "stage",
        () -> {
          Stage stage = Stage.of(event.stageInfo());
          Optional.ofNullable(executionOfStage.remove(stage.id()))
              .map(executions::get)
              .ifPresentOrElse(execution -> execution.add(stage), () -> reporter.passOver(stage));
        });
  }

  @Override
  public void onUnpersistRDD(SparkListenerUnpersistRDD event) {
    reporter.ask(trap -> trap.onUnpersist(event.rddId()));
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd event) {
    reporter.ask(Trap::onApplicationEnd);
  }
}
