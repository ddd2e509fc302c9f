package dev.bellows.join;

import dev.bellows.catalyst.Copies;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Repeatable;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Reason;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.BaseSubqueryExec;
import org.apache.spark.sql.execution.InSubqueryExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SubqueryAdaptiveBroadcastExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;

/**
 * Dynamic partition pruning. Spark takes a broadcast's keys to skip the other side's partitions,
 * but only if the broadcast's plan is still the one that it made at the start.
 */
final class Pruning {
  static final Reason WOULD_BE_LOST =
      new Reason("a change to this join would switch off dynamic partition pruning");

  /** The position of {@code onlyInBroadcast}, in a constructor that differs by Spark line. */
  private static final int ONLY_IN_BROADCAST = 2;

  private Pruning() {}

  /** Whether the join is part of a side whose broadcast prunes another table. */
  static boolean reusesPlanOf(Join join, Context<SparkPlan> context) {
    return context.ancestors().stream()
        .filter(BroadcastHashJoinExec.class::isInstance)
        .flatMap(above -> Links.join(above).stream())
        .anyMatch(
            above ->
                Arrays.stream(Side.values())
                    .anyMatch(
                        side ->
                            Trees.nodes(side.of(above)).anyMatch(join::equals)
                                && isFedBy(side, above)));
  }

  /** Whether the side's keys prune a table on the other side. */
  static boolean isFedBy(Side side, Join join) {
    return Trees.nodes(side.other().of(join))
        .flatMap(Trees::expressions)
        .anyMatch(
            node ->
                node instanceof DynamicPruningSubquery pruning
                    && areFrom(pruning.buildKeys(), side.of(join).outputSet()));
  }

  /** Whether a second run of the side is sure to give the same keys, and is cheap. */
  static boolean canRunTwice(LogicalPlan side) {
    return Repeatable.isSure(side)
        && Trees.nodes(side).noneMatch(node -> node instanceof Join || node instanceof Aggregate);
  }

  /** Lets the pruning by a side's keys fetch them with a query of its own. */
  static SparkPlan withoutBroadcast(SparkPlan join, Side side) {
    SparkPlan pruned =
        side.other()
            .of(join)
            .transformAllExpressions(
                Scala.everywhere(
                    node ->
                        node instanceof InSubqueryExec in
                                && in.plan() instanceof SubqueryAdaptiveBroadcastExec keys
                                && areFrom(keys.buildKeys(), side.of(join).outputSet())
                            ? in.withNewPlan(
                                (BaseSubqueryExec) Copies.with(keys, ONLY_IN_BROADCAST, false))
                            : node));
    return side.other().replacedIn(join, pruned);
  }

  private static boolean areFrom(scala.collection.Iterable<Expression> keys, AttributeSet side) {
    return Scala.stream(keys).allMatch(key -> key.references().subsetOf(side));
  }
}
