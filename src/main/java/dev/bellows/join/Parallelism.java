package dev.bellows.join;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.StoredFiles;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.execution.CoalesceExec;
import org.apache.spark.sql.execution.GenerateExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.window.WindowExec;

/** Tells whether a join's shuffle is what spreads the work over the cores. */
final class Parallelism {
  /** The usual size of a row group, which is the least that one task can read of a file. */
  private static final long ROW_GROUP = 128 * Bytes.MIB;

  private Parallelism() {}

  static boolean dependsOnShuffle(List<LogicalPlan> streamed, Context<SparkPlan> context) {
    List<SparkPlan> restOfStage = Stages.restOfStage(context);
    // Without the shuffle, a later coalesce would reach all the way down to the scan.
    if (restOfStage.stream().anyMatch(CoalesceExec.class::isInstance)) {
      return true;
    }
    // What follows the last stage is out of sight: a write, a cache, the user's own code.
    boolean costly =
        restOfStage.size() == context.ancestors().size()
            || restOfStage.stream().anyMatch(Parallelism::isCostly);
    int tasksAfterShuffle =
        Math.min(
            context.session().sparkContext().defaultParallelism(),
            context.conf().numShufflePartitions());
    return streamed.stream()
        .anyMatch(operator -> tasks(operator, costly, context) < tasksAfterShuffle);
  }

  private static boolean isCostly(SparkPlan operator) {
    return operator instanceof GenerateExec
        || operator instanceof WindowExec
        || UserChecks.inOperator(operator)
        || Trees.expressions(operator).anyMatch(Parallelism::computesOnText);
  }

  /** Parsing, matching and hashing of strings or collections, as opposed to passing them on. */
  private static boolean computesOnText(Expression node) {
    boolean passesOn =
        node instanceof Alias
            || node instanceof SortOrder
            || node instanceof BinaryComparison
            || node instanceof AggregateExpression
            || SafeExpressions.neverFails(node);
    return !passesOn
        && Scala.stream(node.children()).anyMatch(input -> !UnsafeRow.isMutable(input.dataType()));
  }

  /** How many tasks the operator is sure to keep busy. */
  private static double tasks(LogicalPlan operator, boolean costly, Context<?> context) {
    if (operator instanceof RepartitionOperation repartition) {
      return repartition.numPartitions();
    }
    if (operator instanceof GlobalLimit) {
      return 1;
    }
    if (operator instanceof Range range && range.numSlices().isDefined()) {
      return (Integer) range.numSlices().get();
    }
    if (operator instanceof InMemoryRelation cache
        && cache.cacheBuilder().isCachedColumnBuffersLoaded()) {
      return cache.cacheBuilder().cachedColumnBuffers().getNumPartitions();
    }
    List<FileStatus> files = StoredFiles.of(operator).orElse(List.of());
    if (!files.isEmpty()) {
      HadoopFsRelation table = StoredFiles.relationOf(operator).orElseThrow();
      if (!table
          .fileFormat()
          .isSplitable(table.sparkSession(), table.options(), files.get(0).getPath())) {
        return files.size();
      }
    } else if (!hidesItsSplits(operator)) {
      return Double.POSITIVE_INFINITY;
    }
    // Before light work, even one task is faster without the shuffle than with it.
    return costly
        ? Math.max(files.size(), context.sizeOf(operator).read() / ROW_GROUP)
        : Double.POSITIVE_INFINITY;
  }

  private static boolean hidesItsSplits(LogicalPlan operator) {
    return operator.children().isEmpty()
        && !(operator instanceof Range || operator instanceof LocalRelation)
        && Inputs.planBehind(operator).isEmpty()
        && StoredFiles.partitionedTable(operator).isEmpty();
  }
}
