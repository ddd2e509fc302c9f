package dev.bellows.catalyst;

import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ENSURE_REQUIREMENTS$;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;

/** Leads from a physical operator back to the logical one that it was planned from. */
public final class Links {
  private Links() {}

  /** For an exchange or sort that Spark added, that of its input. */
  public static Optional<LogicalPlan> plan(SparkPlan node) {
    return Scala.optional(node.logicalLink())
        .or(() -> Scala.optional(node.children().headOption()).flatMap(Links::plan));
  }

  /** As opposed to a sort that was planned from the query. */
  public static boolean isAddedSort(SparkPlan node) {
    return node instanceof SortExec && node.logicalLink().isEmpty();
  }

  /** As opposed to a shuffle that the user asked for. */
  public static boolean isAddedBySpark(ShuffleExchangeLike shuffle) {
    return shuffle.shuffleOrigin().equals(ENSURE_REQUIREMENTS$.MODULE$);
  }

  public static SparkPlan unsorted(SparkPlan side) {
    return isAddedSort(side) ? side.children().head() : side;
  }

  /** The shuffle that Spark added to a side for its join, if it has not started. */
  public static Optional<SparkPlan> unstartedShuffle(SparkPlan side) {
    return Optional.of(unsorted(side))
        .filter(node -> node instanceof ShuffleExchangeLike shuffle && isAddedBySpark(shuffle));
  }

  /** The batch join that a physical join was planned from. */
  public static Optional<Join> join(SparkPlan node) {
    return node.children().size() == 2
            && Scala.optional(node.logicalLink()).orElse(null) instanceof Join join
            && !join.isStreaming()
        ? Optional.of(join)
        : Optional.empty();
  }
}
