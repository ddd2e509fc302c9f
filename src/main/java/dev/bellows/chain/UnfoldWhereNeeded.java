package dev.bellows.chain;

import dev.bellows.catalyst.Trees;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Gives the analyzer the stock plan back when a new operator must look inside a chain. It ignores
 * the switches, since a DataFrame outlives the settings that it was built under.
 */
public final class UnfoldWhereNeeded extends Rule<LogicalPlan> {
  private final SparkSession session;

  public UnfoldWhereNeeded(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    boolean needed =
        Chains.anyInSubqueriesOf(plan)
            || (Chains.anyIn(plan)
                && (plan.isStreaming()
                    || Trees.nodes(plan, node -> !node.analyzed())
                        .anyMatch(node -> Lookthrough.isNeeded(node, session))));
    return needed ? Chains.unfoldAll(plan) : plan;
  }
}
