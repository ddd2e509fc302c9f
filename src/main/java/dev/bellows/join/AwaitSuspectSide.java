package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Links;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * Runs the side that {@link StopUnsafeBroadcast} suspects before the other side is shuffled, and
 * keeps the partition pruning that its broadcast would have given.
 */
public final class AwaitSuspectSide extends Rewrite<SparkPlan, SparkPlan> {
  public AwaitSuspectSide() {
    super(RuleName.StopUnsafeBroadcast, SparkPlan.class);
  }

  @Override
  protected Outcome<SparkPlan> rewrite(SparkPlan node, Context<SparkPlan> context) {
    Side suspect = Links.join(node).flatMap(Side.SUSPECT::of).orElse(null);
    if (suspect == null) {
      return skipped();
    }
    return appliedSilently(
        () -> {
          SparkPlan pruning = Pruning.withoutBroadcast(node, suspect);
          return Stages.heldFor(
              MeasuringShuffle.addedTo(pruning, suspect, Long.MAX_VALUE), suspect, context.root());
        });
  }
}
