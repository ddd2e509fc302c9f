package dev.bellows.join;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;

/** The size of a join side, from the finished shuffle that it is made of. */
record MeasuredLookup(ShuffleQueryStageExec stage, long rows, long rowBytes) {
  /** Spark's hash tables keep up to four slots of two words for a key, and a link for a row. */
  private static final int TABLE_BYTES_PER_ROW = 48;

  /** Empty while the side is running, or if what follows its shuffle could make it grow. */
  static Optional<MeasuredLookup> of(LogicalPlan side) {
    if (side instanceof Filter filter) {
      return of(filter.child());
    }
    if (side instanceof Project project && cannotGrow(project.projectList())) {
      return of(project.child()).map(lookup -> lookup.widened(side, project.child()));
    }
    return side instanceof LogicalQueryStage stage ? of(stage.physicalPlan()) : Optional.empty();
  }

  private static Optional<MeasuredLookup> of(SparkPlan side) {
    if (side instanceof SortExec
        || (side instanceof BaseAggregateExec aggregate
            && cannotGrow(aggregate.resultExpressions()))) {
      return of(side.children().head());
    }
    if (!(side instanceof ShuffleQueryStageExec stage) || !stage.isMaterialized()) {
      return Optional.empty();
    }
    Statistics size = stage.getRuntimeStatistics();
    return Scala.optional(size.rowCount())
        .map(rows -> new MeasuredLookup(stage, rows.toLong(), size.sizeInBytes().toLong()));
  }

  /** Whether the side's shuffle, or one that feeds it, has yet to finish. */
  static boolean isRunning(LogicalPlan side) {
    return Trees.leaves(side)
        .anyMatch(
            leaf ->
                !(leaf instanceof LogicalQueryStage stage)
                    || Trees.nodesOf(ShuffleQueryStageExec.class, stage.physicalPlan())
                        .anyMatch(shuffle -> !shuffle.isMaterialized()));
  }

  long bytesInMemory() {
    return rowBytes + rows * TABLE_BYTES_PER_ROW;
  }

  private MeasuredLookup widened(LogicalPlan after, LogicalPlan before) {
    long addedColumns = Math.max(0, after.output().size() - before.output().size());
    return new MeasuredLookup(stage, rows, rowBytes + rows * addedColumns * Long.BYTES);
  }

  private static boolean cannotGrow(scala.collection.Iterable<NamedExpression> columns) {
    return Scala.stream(columns)
        .allMatch(
            column ->
                column instanceof Attribute
                    || (column instanceof Alias alias
                        && (alias.child() instanceof Attribute
                            || UnsafeRow.isMutable(alias.dataType()))));
  }
}
