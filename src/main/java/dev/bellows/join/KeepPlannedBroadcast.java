package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;

/**
 * Keeps a broadcast that Spark has planned, while {@link RunLookupFirst} holds a shuffle back. Once
 * an aggregate runs, Spark forgets that its keys are unique, and a join with it looks far larger.
 * The new plan would have more shuffles, so Spark would refuse it, and that ends every wait.
 *
 * <pre>
 * Join(large, Join(small, running aggregate))  =>  the same, with a broadcast hint
 * </pre>
 *
 * Rows are unchanged: the algorithm is the one that Spark would have kept. It stops because the
 * join is then hinted.
 */
public final class KeepPlannedBroadcast extends Rewrite<LogicalPlan, Join> {
  public KeepPlannedBroadcast() {
    super(RuleName.RunLookupFirst, Join.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Join join, Context<LogicalPlan> context) {
    if (Joins.isHinted(join)
        || Side.SUSPECT.of(join).isPresent()
        || Side.LOOKUP.of(join).isPresent()
        || Trees.nodesOf(Join.class, context.root()).allMatch(any -> Side.LOOKUP.of(any).isEmpty())
        || Side.broadcastBySpark(join, context.conf()).isPresent()) {
      return skipped();
    }
    Side side = Side.broadcastBySpark((Join) unstarted(join), context.conf()).orElse(null);
    return side == null
            || side.of(join) instanceof LogicalQueryStage
            || !side.awaitsBroadcastIn(join)
        ? skipped()
        : appliedSilently(() -> side.broadcastIn(join));
  }

  private static LogicalPlan unstarted(LogicalPlan plan) {
    return plan instanceof LogicalQueryStage stage && Stages.areRunningIn(stage)
        ? stage.logicalPlan()
        : plan.mapChildren(KeepPlannedBroadcast::unstarted);
  }
}
