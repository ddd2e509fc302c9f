package dev.bellows.chain;

import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.rewrite.Settings;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Puts a {@link SealedPlan} over a query that needs one, and reports the query's chains. A chain is
 * sealed whatever the switches say.
 */
public final class SealPlan extends Rule<LogicalPlan> {
  static final Reason FOLDED =
      new Reason("the steps were folded into one node while the DataFrame was built");

  private final SparkSession session;

  public SealPlan(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof Command) {
      return plan.mapChildren(this::apply);
    }
    if (plan instanceof SealedPlan || plan.isStreaming()) {
      return plan;
    }
    Settings settings = Settings.of(session);
    List<LogicalPlan> nodes = Trees.nodes(plan).toList();
    report(nodes, settings);
    boolean needed =
        Chains.anyIn(plan)
            || (settings.isOn(RuleName.StopFilterExplosion) && StopFilterExplosion.hasWork(plan))
            || (settings.isOn(RuleName.BoundCopyConstraints) && BoundCopyConstraints.hasWork(plan));
    return needed ? new SealedPlan(plan, session, SealedPlan.Next.CACHE_LOOKUP) : plan;
  }

  private void report(List<LogicalPlan> nodes, Settings settings) {
    for (LogicalPlan node : nodes) {
      if (node instanceof FoldedChain chain) {
        Journal.record(session, folded(chain.steps.last().count(), node));
      }
      ExpandChainsInCommands.STEPS
          .of(node)
          .ifPresent(steps -> Journal.record(session, folded(steps, node)));
    }
    if (settings.dryRun() && settings.isOn(RuleName.FoldColumnChain)) {
      for (LogicalPlan node : nodes) {
        int steps = FoldColumnChain.stepsEndingAt(node).size();
        if (steps > FoldColumnChain.MIN_STEPS) {
          Journal.record(session, folded(steps, node).under(settings));
          return;
        }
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
