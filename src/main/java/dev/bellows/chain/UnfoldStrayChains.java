package dev.bellows.chain;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Serves libraries that hand an analyzed plan straight to the optimizer. The steps have then missed
 * its first rules, so they go through it by themselves, as a subquery does.
 */
public final class UnfoldStrayChains extends Rule<LogicalPlan> {
  private final SparkSession session;

  public UnfoldStrayChains(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Chains.anyIn(plan)
        ? Chains.replace(plan, chain -> session.sessionState().optimizer().execute(chain.unfold()))
        : plan;
  }
}
