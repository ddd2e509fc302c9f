package dev.bellows.filter;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Repeatable;
import dev.bellows.catalyst.Reuse;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Tag;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SubqueryAdaptiveBroadcastExec;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;

/** Finds work that Spark does once for two readers, and would repeat if one were filtered. */
final class SharedStages {
  private static final Tag<Boolean> IN_SUBQUERY_TOO = new Tag<>("joinSharedWithSubquery");

  private SharedStages() {}

  static boolean lieOnPathOf(Landing landing, SparkPlan join, Context<SparkPlan> context) {
    SparkPlan root = context.root();
    return landing.exchanges().stream().anyMatch(exchange -> prunesPartitions(exchange, root))
        || landing.exchanges().stream()
            .filter(exchange -> !isCheapToRepeat(exchange, context))
            .anyMatch(exchange -> Reuse.isReadOutside(join, exchange, root));
  }

  /** A plain scan of a table well under the floor. */
  private static boolean isCheapToRepeat(SparkPlan exchange, Context<SparkPlan> context) {
    double slowToMove = KeyRoutes.SLOW_TO_MOVE * (double) context.settings().minBytes();
    return Links.plan(exchange)
        .filter(
            plan ->
                Trees.nodes(plan)
                    .noneMatch(node -> node instanceof Join || node instanceof Aggregate))
        .filter(plan -> (double) Inputs.bytes(plan).orElse(Long.MAX_VALUE) < slowToMove)
        .filter(Repeatable::isSure)
        .isPresent();
  }

  private static boolean prunesPartitions(SparkPlan exchange, SparkPlan root) {
    return JoinKey.isBroadcast(exchange)
        && pruningPlans(root).anyMatch(copy -> copy.outputSet().equals(exchange.outputSet()));
  }

  /**
   * A subquery shares a stage with the main plan, and partition pruning runs at all, only while
   * their plans are alike. Each is adapted out of sight of the other, so their joins are marked
   * from here.
   */
  static void markJoinsOfSubqueriesIn(SparkPlan root) {
    List<Join> inner =
        Reuse.subqueriesOf(root)
            .map(AdaptiveSparkPlanExec::inputPlan)
            .flatMap(SharedStages::joinsOf)
            .toList();
    List<Join> pruning = pruningPlans(root).flatMap(SharedStages::joinsOf).toList();
    for (Join copy : inner) {
      Stream.concat(joinsOf(root), inner.stream())
          .filter(join -> (LogicalPlan) join != copy)
          .filter(
              join ->
                  pruning.contains(copy)
                      ? join.outputSet().equals(copy.outputSet())
                      : join.sameResult(copy))
          .flatMap(join -> Stream.of(join, copy))
          .forEach(join -> IN_SUBQUERY_TOO.set(join, true));
    }
  }

  static boolean isSharedWithSubquery(Join join) {
    return IN_SUBQUERY_TOO.of(join).isPresent();
  }

  private static Stream<SparkPlan> pruningPlans(SparkPlan root) {
    return Trees.leaves(root)
        .flatMap(node -> Scala.stream(node.subqueries()))
        .filter(SubqueryAdaptiveBroadcastExec.class::isInstance)
        .map(subquery -> subquery.children().head())
        .filter(AdaptiveSparkPlanExec.class::isInstance)
        .map(adaptive -> ((AdaptiveSparkPlanExec) adaptive).inputPlan());
  }

  private static Stream<Join> joinsOf(SparkPlan plan) {
    return Trees.nodes(plan).flatMap(node -> Links.join(node).stream());
  }
}
