package dev.bellows.join;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.PassThroughNode;
import dev.bellows.catalyst.Scala;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.MapOutputStatistics;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.logical.WindowGroupLimit;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.window.WindowExec;
import org.apache.spark.sql.execution.window.WindowGroupLimitExec;
import org.apache.spark.sql.types.DataType;

/** The size of a join side, or a bound on it, from the finished shuffle that it is made of. */
record MeasuredSide(ShuffleQueryStageExec stage, long rows, long rowBytes, long bytesInMemory) {
  /** Spark's hash tables keep up to four slots of two words for a key, and a link for a row. */
  private static final int TABLE_BYTES_PER_ROW = 48;

  /** Empty while the side is running, or if what follows its shuffle could make it grow. */
  static Optional<MeasuredSide> of(Side side, Join join) {
    LogicalPlan plan = side.of(join);
    return Optional.of(boundOf(plan))
        .filter(ShuffleQueryStageExec.class::isInstance)
        .map(ShuffleQueryStageExec.class::cast)
        .filter(
            stage -> stage.isMaterialized() && stage.getRuntimeStatistics().rowCount().isDefined())
        .map(
            stage -> {
              Statistics size = stage.getRuntimeStatistics();
              long rows = size.rowCount().get().toLong();
              long addedColumns = Math.max(0, plan.output().size() - stage.output().size());
              long rowBytes = size.sizeInBytes().toLong() + rows * addedColumns * Long.BYTES;
              return new MeasuredSide(
                  stage, rows, rowBytes, (long) tableBytes((double) rows, (double) rowBytes, join));
            });
  }

  /** The hash table that the join would build from so many rows. */
  static double tableBytes(double rows, double rowBytes, Join join) {
    List<DataType> keys = Joins.keyTypes(join);
    double table = rowBytes + rows * TABLE_BYTES_PER_ROW;
    if (Joins.keyPacksIntoLong(join)) {
      return table;
    }
    // Any other key is stored beside its row, and text may be most of that row.
    return table
        + (keys.stream().allMatch(UnsafeRow::isMutable)
            ? rows * (keys.size() + 1) * Long.BYTES
            : rowBytes);
  }

  /** Compressed bytes, for each partition of the shuffle. */
  long[] partitionBytes() {
    return Scala.optional(stage.mapStats())
        .map(MapOutputStatistics::bytesByPartitionId)
        .orElse(new long[0]);
  }

  String evidence(long limit) {
    return String.format(
        Locale.ROOT,
        "%,d rows, %s, about %s in memory; the limit is %s",
        rows,
        Bytes.text(rowBytes),
        Bytes.text(bytesInMemory),
        Bytes.text(limit));
  }

  /** The lowest operator of a side whose size bounds that of the side. */
  static QueryPlan<?> boundOf(QueryPlan<?> node) {
    if (node instanceof LogicalQueryStage stage) {
      return boundOf(stage.physicalPlan());
    }
    return cannotGrow(node) ? boundOf(node.children().head()) : node;
  }

  private static boolean cannotGrow(QueryPlan<?> node) {
    if (node instanceof Project project) {
      return cannotGrow(project.projectList());
    }
    if (node instanceof ProjectExec project) {
      return cannotGrow(project.projectList());
    }
    if (node instanceof Window window) {
      return cannotGrow(window.windowExpressions());
    }
    if (node instanceof WindowExec window) {
      return cannotGrow(window.windowExpression());
    }
    if (node instanceof BaseAggregateExec aggregate) {
      return cannotGrow(aggregate.resultExpressions());
    }
    return node instanceof Filter
        || node instanceof FilterExec
        || node instanceof SortExec
        || node instanceof WindowGroupLimit
        || node instanceof WindowGroupLimitExec
        || node instanceof PassThroughNode;
  }

  /** Values of varying width may only be passed on, and each only once. */
  private static boolean cannotGrow(scala.collection.Iterable<NamedExpression> columns) {
    List<Expression> varying =
        Scala.stream(columns)
            .map(column -> column instanceof Alias alias ? alias.child() : (Expression) column)
            .filter(value -> !UnsafeRow.isMutable(value.dataType()))
            .toList();
    return varying.stream().filter(Attribute.class::isInstance).distinct().count()
        == varying.size();
  }
}
