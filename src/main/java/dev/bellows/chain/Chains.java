package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/** Finds and replaces the chains in a plan. */
final class Chains {
  private Chains() {}

  static boolean anyIn(LogicalPlan plan) {
    return Trees.nodes(plan).anyMatch(FoldedChain.class::isInstance);
  }

  static boolean anyInSubqueriesOf(LogicalPlan plan) {
    return hasSubquery(plan) && Scala.stream(plan.subqueriesAll()).anyMatch(Chains::anyIn);
  }

  static boolean hasSubquery(LogicalPlan plan) {
    return plan.containsPattern(TreePattern.PLAN_EXPRESSION());
  }

  static LogicalPlan unfoldAll(LogicalPlan plan) {
    return replace(plan, FoldedChain::unfold, true);
  }

  static LogicalPlan replace(LogicalPlan plan, Function<FoldedChain, LogicalPlan> replacement) {
    return replace(plan, replacement, false);
  }

  /** Spark's own transforms either skip analyzed plans or may not be called in the analyzer. */
  private static LogicalPlan replace(
      LogicalPlan plan, Function<FoldedChain, LogicalPlan> replacement, boolean inSubqueries) {
    LogicalPlan result = plan.mapChildren(child -> replace(child, replacement, inSubqueries));
    if (result instanceof FoldedChain chain) {
      return replacement.apply(chain);
    }
    if (!inSubqueries || result.subqueries().isEmpty()) {
      return result;
    }
    LogicalPlan rewritten =
        result.transformExpressionsUp(
            Scala.everywhere(
                node ->
                    node instanceof SubqueryExpression subquery
                        ? subquery.withNewPlan(replace(subquery.plan(), replacement, true))
                        : node));
    rewritten.copyTagsFrom(result);
    return rewritten;
  }
}
