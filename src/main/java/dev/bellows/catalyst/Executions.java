package dev.bellows.catalyst;

import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;

/** Tells a rule, which is handed only a plan, what Spark is doing on its thread. */
public final class Executions {
  private Executions() {}

  /** The id of the action in progress, as the SQL tab shows it. */
  public static Optional<Long> currentId(SparkSession session) {
    return Optional.ofNullable(
            session.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY()))
        .map(Long::valueOf);
  }

  public static Optional<QueryExecution> running(long id) {
    return Optional.ofNullable(SQLExecution.getQueryExecution(id));
  }

  public static Optional<QueryPlanningTracker> runningQuery(SparkSession session) {
    return currentId(session).flatMap(Executions::running).map(QueryExecution::tracker);
  }

  public static Optional<QueryPlanningTracker> queryBeingPlanned() {
    return Scala.optional(QueryPlanningTracker.get());
  }

  /** Whether the query being planned is about to run, as opposed to being explained. */
  public static boolean isPlanningToRun(SparkSession session) {
    return queryBeingPlanned().isPresent() && queryBeingPlanned().equals(runningQuery(session));
  }
}
