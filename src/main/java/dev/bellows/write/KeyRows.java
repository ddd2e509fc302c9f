package dev.bellows.write;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.List;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.optimizer.ColumnPruning;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.LocalLimitExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;

/** Finds a cheap way to see the partition values that each task of a write will meet. */
final class KeyRows {
  private static final int ROWS_READ_PER_TASK = KeySample.ROWS_READ_PER_TASK;

  private KeyRows() {}

  /** The part of a query that decides which rows there are and where each goes. */
  static LogicalPlan keysOnly(LogicalPlan query, List<Attribute> keys) {
    return ColumnPruning.apply(new Project(Scala.<NamedExpression>seq(keys), query));
  }

  /** The keys of what each task makes of the first rows that it reads from files. */
  static Optional<RDD<InternalRow>> fromSources(LogicalPlan keysOnly, SparkSession session) {
    return limited(keysOnly)
        .filter(
            plan ->
                Trees.nodes(plan)
                    .allMatch(step -> step.subqueries().isEmpty() && step.missingInput().isEmpty()))
        .map(plan -> session.sessionState().executePlan(plan, CommandExecutionMode.SKIP()).toRdd());
  }

  /**
   * The keys of the first rows that each task reads from a finished shuffle. The join or aggregate
   * on top of it is left out, since it would read all its input before it gave a row.
   */
  static Optional<RDD<InternalRow>> fromShuffle(SparkPlan rows, List<Attribute> columns) {
    return Keys.tracedThrough(rows, columns)
        .flatMap(
            keys ->
                Trees.nodes(rows)
                    .filter(KeyRows::readsShuffle)
                    .filter(keys::areComputedFrom)
                    .findFirst()
                    .map(shuffle -> firstKeys(keys, shuffle)));
  }

  static boolean readsShuffle(SparkPlan operator) {
    return operator instanceof AQEShuffleReadExec || operator instanceof ShuffleQueryStageExec;
  }

  private static RDD<InternalRow> firstKeys(Keys keys, SparkPlan shuffle) {
    List<NamedExpression> columns =
        keys.values().stream().map(key -> (NamedExpression) Expressions.named(key, "key")).toList();
    SparkPlan rows = shuffle.supportsColumnar() ? new ColumnarToRowExec(shuffle) : shuffle;
    return new ProjectExec(Scala.seq(columns), new LocalLimitExec(ROWS_READ_PER_TASK, rows))
        .execute();
  }

  private static Optional<LogicalPlan> limited(LogicalPlan operator) {
    Optional<Source> source = Source.at(operator);
    if (source.isPresent()) {
      return Optional.of(source.get().firstRowsOfEachTask(ROWS_READ_PER_TASK));
    }
    if (!Retries.isRowByRow(operator)) {
      return LookupJoin.at(operator).flatMap(join -> limited(join.streamed()).map(join::streaming));
    }
    List<LogicalPlan> inputs =
        Scala.stream(operator.children()).flatMap(child -> limited(child).stream()).toList();
    return inputs.size() == operator.children().size()
        ? Optional.of(operator.withNewChildren(Scala.seq(inputs)))
        : Optional.empty();
  }
}
