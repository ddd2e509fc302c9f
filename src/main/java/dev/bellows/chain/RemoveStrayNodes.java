package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Serves libraries that hand a plan straight to the optimizer. A chain's steps have then missed the
 * first rules, so they go through the optimizer by themselves, as a subquery does.
 */
public final class RemoveStrayNodes extends Rule<LogicalPlan> {
  private final SparkSession session;

  public RemoveStrayNodes(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Trees.nodes(plan)
            .anyMatch(node -> node instanceof FoldedChain || node instanceof SealedPlan)
        ? plan.transformUp(Scala.everywhere(this::remove))
        : plan;
  }

  private LogicalPlan remove(LogicalPlan node) {
    if (node instanceof FoldedChain chain) {
      return session.sessionState().optimizer().execute(MergeSteps.merge(chain, session));
    }
    return node instanceof SealedPlan sealed ? sealed.child() : node;
  }
}
