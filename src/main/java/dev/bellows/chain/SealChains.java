package dev.bellows.chain;

import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.rewrite.Settings;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/** Readies the chains of a query that is about to run or be cached, whatever the switches say. */
public final class SealChains extends Rule<LogicalPlan> {
  static final Reason FOLDED =
      new Reason("the steps were folded into one node while the DataFrame was built");

  private final SparkSession session;

  public SealChains(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    Settings settings = Settings.of(session);
    if (settings.dryRun() && settings.isOn(RuleName.FoldColumnChain) && !plan.isStreaming()) {
      reportWhatWouldFold(plan, settings);
    }
    if (Trees.nodes(plan).noneMatch(FoldedChain.class::isInstance)) {
      return plan;
    }
    return Chains.replace(
        plan,
        chain -> {
          Journal.record(session, folded(chain.steps.last().count(), chain));
          return new SealedChain(chain.steps, chain.base, session, SealedChain.Next.CACHE_LOOKUP);
        });
  }

  private void reportWhatWouldFold(LogicalPlan plan, Settings settings) {
    for (LogicalPlan node : Trees.nodes(plan).toList()) {
      int steps = FoldColumnChain.stepsEndingAt(node).size() - 1;
      if (steps >= FoldColumnChain.MIN_STEPS) {
        Journal.record(session, folded(steps, node).under(settings));
        return;
      }
    }
  }

  private static Decision folded(int steps, LogicalPlan top) {
    return Decision.applied(
        RuleName.FoldColumnChain,
        FOLDED,
        "chain of " + steps + " steps",
        top.output().size() + " columns");
  }
}
