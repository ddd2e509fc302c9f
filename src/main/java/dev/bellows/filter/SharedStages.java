package dev.bellows.filter;

import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Tag;
import dev.bellows.catalyst.Trees;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SubqueryAdaptiveBroadcastExec;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;

/** Finds work that Spark does once for two readers, and would repeat if one were filtered. */
final class SharedStages {
  private static final Tag<Boolean> FEEDS_PRUNING = new Tag<>("feedsPartitionPruning");

  private SharedStages() {}

  /** When the whole join occurs twice, both copies get the same filter and are still shared. */
  static boolean lieOnPathOf(Landing landing, SparkPlan join, SparkPlan root) {
    return landing.exchanges().stream()
        .map(exchange -> occurrences(exchange, root))
        .anyMatch(count -> count > 1 && count > occurrences(join, root));
  }

  private static long occurrences(SparkPlan plan, SparkPlan root) {
    return Trees.nodes(root)
        .filter(node -> node.getClass() == plan.getClass() || node instanceof QueryStageExec)
        .filter(plan::sameResult)
        .count();
  }

  /**
   * Dynamic partition pruning has its own plan of a broadcast, and runs only while the two are
   * alike. That plan is adapted out of sight of the main one, so its joins are marked from here.
   */
  static void markPartitionPruningIn(SparkPlan root) {
    List<Join> copies =
        Trees.nodes(root)
            .filter(node -> node.children().isEmpty())
            .flatMap(node -> Scala.stream(node.subqueries()))
            .filter(SubqueryAdaptiveBroadcastExec.class::isInstance)
            .map(subquery -> subquery.children().head())
            .filter(AdaptiveSparkPlanExec.class::isInstance)
            .flatMap(adaptive -> joinsOf(((AdaptiveSparkPlanExec) adaptive).inputPlan()))
            .toList();
    for (Join copy : copies) {
      FEEDS_PRUNING.set(copy, true);
      joinsOf(root)
          .filter(join -> join.outputSet().equals(copy.outputSet()))
          .forEach(join -> FEEDS_PRUNING.set(join, true));
    }
  }

  static boolean feedsPartitionPruning(Join join) {
    return FEEDS_PRUNING.of(join).isPresent();
  }

  private static Stream<Join> joinsOf(SparkPlan plan) {
    return Trees.nodes(plan).flatMap(node -> Links.join(node).stream());
  }
}
