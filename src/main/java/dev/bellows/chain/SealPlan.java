package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Fallback;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.rewrite.Settings;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;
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
    // Spark finds the cache of a dropped view by the top of its key.
    if (plan instanceof Command || plan instanceof SubqueryAlias) {
      return plan.mapChildren(this::apply);
    }
    if (plan instanceof View) {
      return plan.mapChildren(
          body -> onlyCasts(body) ? body.mapChildren(this::apply) : apply(body));
    }
    if (plan instanceof SealedPlan || plan.isStreaming()) {
      return plan;
    }
    Settings settings = Settings.of(session);
    List<LogicalPlan> nodes = Trees.nodes(plan).toList();
    report(nodes, settings);
    boolean needed =
        Chains.anyIn(plan)
            || isNeededBy(RuleName.StopFilterExplosion, () -> StopFilterExplosion.hasWork(plan))
            || isNeededBy(RuleName.BoundCopyConstraints, () -> BoundCopyConstraints.hasWork(plan));
    return needed ? new SealedPlan(plan, session, SealedPlan.Next.CACHE_LOOKUP) : plan;
  }

  private boolean isNeededBy(RuleName rule, Supplier<Boolean> hasWork) {
    return Settings.of(session).isOn(rule)
        && new Fallback(session, rule).attempt(hasWork, () -> false);
  }

  /** A view leaves such a projection out of its key, if it lies directly beneath. */
  private static boolean onlyCasts(LogicalPlan body) {
    return body instanceof Project project
        && Scala.stream(project.projectList())
            .allMatch(
                column ->
                    column instanceof Alias alias
                        && alias.child() instanceof Cast cast
                        && cast.child() instanceof Attribute);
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
