package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Gives the verdict on a side that {@link StopUnsafeBroadcast} had measured.
 *
 * <pre>
 * Join(large, finished suspect)  =>  Join(large, finished suspect, broadcast hint)
 * </pre>
 *
 * Rows are unchanged: a hint only selects the algorithm. It stops because the join is then hinted.
 */
public final class RestoreSafeBroadcast extends Rewrite<LogicalPlan, Join> {
  static final Reason FITS = new Reason("the measured side fits, and is broadcast after all");
  static final Reason STOPPED =
      new Reason("the measured side would not fit in memory, so it is not broadcast");

  public RestoreSafeBroadcast() {
    super(RuleName.StopUnsafeBroadcast, Join.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Join join, Context<LogicalPlan> context) {
    Side side = Side.SUSPECT.of(join).orElse(null);
    if (side == null || !side.awaitsBroadcastIn(join)) {
      return skipped();
    }
    String subject = EquiKey.describe(join);
    boolean tooLate = Stages.startedShuffle(side.other().of(join)).isPresent();
    MeasuredSide measured = MeasuredSide.of(side, join).orElse(null);
    if (measured == null) {
      return skipped();
    }
    long limit = BroadcastLimit.unsafeAbove(context);
    String evidence = measured.evidence(limit);
    if (measured.bytesInMemory() <= limit
        && Arrays.stream(measured.partitionBytes()).sum() <= Cluster.of(context).maxResultSize()) {
      Choice choice = new Choice(RuleName.StopUnsafeBroadcast, FITS, evidence);
      return appliedSilently(() -> choice.notedOn(side.broadcastIn(join)));
    }
    return tooLate || Stages.startedShuffle(side.of(join)).isPresent()
        ? applied(() -> join, STOPPED, subject, evidence)
        : skipped();
  }
}
