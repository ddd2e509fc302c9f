package dev.bellows.catalyst;

import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;

/** How many of the rows that a finished stage read are left at its end. */
public final class MeasuredShare {
  private MeasuredShare() {}

  /**
   * A join is taken to keep the rows of its larger table. Empty for a stage that is running, or
   * that aggregates, which says nothing of the keys that are left.
   */
  public static OptionalDouble of(SparkPlan plan) {
    if (!(plan instanceof QueryStageExec stage) || !stage.isMaterialized()) {
      return OptionalDouble.empty();
    }
    OptionalLong rows = rowsOf(stage);
    double read = rowsRead(stage);
    return rows.isPresent() && read > 0
        ? OptionalDouble.of(Math.min(1, (double) rows.getAsLong() / read))
        : OptionalDouble.empty();
  }

  /** Empty for anything but a finished stage. */
  public static OptionalLong rowsOf(SparkPlan plan) {
    return plan instanceof QueryStageExec stage && stage.isMaterialized()
        ? Scala.optional(stage.getRuntimeStatistics().rowCount()).stream()
            .mapToLong(count -> count.toLong())
            .findFirst()
        : OptionalLong.empty();
  }

  /** NaN where it is not known. */
  private static double rowsRead(SparkPlan node) {
    if (node instanceof QueryStageExec stage) {
      return rowsRead(stage.plan());
    }
    if (node instanceof ReusedExchangeExec reused) {
      return rowsRead(reused.child());
    }
    if (node instanceof BaseAggregateExec) {
      return Double.NaN;
    }
    if (node.children().isEmpty()) {
      return Scala.optional(node.metrics().get("numOutputRows"))
          .map(rows -> (double) rows.value())
          .orElse(Double.NaN);
    }
    return Scala.stream(node.children())
        .mapToDouble(MeasuredShare::rowsRead)
        .reduce(0, node instanceof BaseJoinExec ? Math::max : Double::sum);
  }
}
