package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Broadcasts the side that {@link RunLookupFirst} ran, if its measured size allows.
 *
 * <pre>
 * Join(large, finished lookup)  =>  Join(large, finished lookup, broadcast hint)
 * </pre>
 *
 * Rows are unchanged: a hint only selects the algorithm. The hint replaces Spark's own veto on
 * broadcasting a mostly empty shuffle, which assumes that the large side is shuffled already. It
 * stops because the join is then hinted.
 */
public final class BroadcastMeasuredLookup extends Rewrite<LogicalPlan, Join> {
  static final Reason BROADCAST =
      new Reason("the small side is broadcast, so the large side is not shuffled");
  static final Reason NOT_MEASURED =
      new Reason("the small side could grow after its last shuffle, so its size is not known");
  static final Reason TOO_LARGE = new Reason("the small side is over the broadcast limit");
  static final Reason SHUFFLE_IS_CHEAPER =
      new Reason("sending the small side to every executor costs more than the shuffle");
  static final Reason DRIVER_FULL =
      new Reason("other broadcasts already fill the driver's share of memory");
  static final Reason PLAN_KEPT =
      new Reason("adaptive execution kept its plan and shuffled the large side");

  public BroadcastMeasuredLookup() {
    super(RuleName.BroadcastMeasuredLookup, Join.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Join join, Context<LogicalPlan> context) {
    Side side = Side.LOOKUP.of(join).orElse(null);
    if (side == null || !side.awaitsBroadcastIn(join)) {
      return skipped();
    }
    boolean tooLate = Stages.startedShuffle(side.other().of(join)).isPresent();
    MeasuredSide lookup = MeasuredSide.of(side, join).orElse(null);
    if (lookup == null) {
      Reason reason = Stages.areRunningIn(side.of(join)) ? PLAN_KEPT : NOT_MEASURED;
      return tooLate ? settle(join, reason, "") : skipped();
    }
    if (!tooLate && isLooseBound(lookup, side.of(join), context)) {
      return skipped();
    }
    BroadcastLimit limit = BroadcastLimit.of(context);
    String evidence = lookup.evidence(Math.min(limit.inMemory(), limit.rowBytes()));
    Optional<Reason> objection = objection(lookup, limit, side.other().of(join), context);
    if (objection.isPresent()) {
      // An earlier shuffle gives only a bound, and the side's own may yet be smaller.
      boolean exact = Stages.startedShuffle(side.of(join)).isPresent();
      return exact || tooLate ? settle(join, objection.get(), evidence) : skipped();
    }
    if (tooLate) {
      return settle(join, PLAN_KEPT, evidence);
    }
    if (!BroadcastLedger.reserve(lookup, limit.allAtOnce(), context.session())) {
      return settle(join, DRIVER_FULL, evidence);
    }
    Choice choice = new Choice(RuleName.BroadcastMeasuredLookup, BROADCAST, evidence);
    return appliedSilently(() -> choice.notedOn(side.broadcastIn(join)));
  }

  /** The side's own shuffle is then worth the wait, and every join that reads it can share it. */
  private static boolean isLooseBound(
      MeasuredSide lookup, LogicalPlan side, Context<LogicalPlan> context) {
    return MeasuringShuffle.filtersGroups(side)
        && lookup.rowBytes() > context.conf().autoBroadcastJoinThreshold();
  }

  /** The join goes on with its shuffle, so the question must not come up again. */
  private static Outcome<LogicalPlan> settle(Join join, Reason reason, String evidence) {
    Side.LOOKUP.clear(join);
    return declined(reason, EquiKey.describe(join), evidence);
  }

  private static Optional<Reason> objection(
      MeasuredSide lookup, BroadcastLimit limit, LogicalPlan large, Context<LogicalPlan> context) {
    if (lookup.bytesInMemory() > limit.inMemory() || lookup.rowBytes() > limit.rowBytes()) {
      return Optional.of(TOO_LARGE);
    }
    Cluster cluster = Cluster.of(context);
    // Spark itself would broadcast as much as its threshold.
    boolean worthIt =
        lookup.rowBytes() <= context.conf().autoBroadcastJoinThreshold()
            || BroadcastLimit.isWorthSending(
                lookup.rowBytes(),
                cluster.executors(),
                cluster.cores(),
                context.sizeOf(large).likely());
    return worthIt ? Optional.empty() : Optional.of(SHUFFLE_IS_CHEAPER);
  }
}
