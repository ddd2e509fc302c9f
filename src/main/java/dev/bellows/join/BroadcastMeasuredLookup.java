package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.Inputs;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.BROADCAST$;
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

  /** Stored data is about this many times larger as rows. */
  private static final int EXPANSION = 4;

  /** How many broadcasts of the largest size the driver may hold at once. */
  private static final int BUDGET_IN_LIMITS = 2;

  public BroadcastMeasuredLookup() {
    super(RuleName.BroadcastMeasuredLookup, Join.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Join join, Context<LogicalPlan> context) {
    Side side = Side.LOOKUP.of(join).orElse(null);
    if (side == null
        || side.hintIn(join).filter(BROADCAST$.MODULE$::equals).isPresent()
        || !side.canBeBroadcastIn(join)
        || MeasuredLookup.isRunning(side.of(join))) {
      return skipped();
    }
    String subject = EquiKey.describe(join);
    Optional<MeasuredLookup> measured = MeasuredLookup.of(side.of(join));
    if (measured.isEmpty()) {
      return settle(join, declined(NOT_MEASURED, subject));
    }
    MeasuredLookup lookup = measured.get();
    BroadcastLimit limit = BroadcastLimit.of(context);
    String evidence =
        String.format(
            Locale.ROOT,
            "%,d rows, %s, about %s in memory; the limit is %s",
            lookup.rows(),
            Bytes.text(lookup.rowBytes()),
            Bytes.text(lookup.bytesInMemory()),
            Bytes.text(Math.min(limit.inMemory(), limit.rowBytes())));
    if (lookup.bytesInMemory() > limit.inMemory() || lookup.rowBytes() > limit.rowBytes()) {
      return settle(join, declined(TOO_LARGE, subject, evidence));
    }
    if (costsMoreThanShuffling(lookup, side.other().of(join), context)) {
      return settle(join, declined(SHUFFLE_IS_CHEAPER, subject, evidence));
    }
    long budget = Math.min(limit.inMemory(), Long.MAX_VALUE / BUDGET_IN_LIMITS) * BUDGET_IN_LIMITS;
    if (!BroadcastLedger.reserve(lookup, budget, context.session())) {
      return settle(join, declined(DRIVER_FULL, subject, evidence));
    }
    return applied(() -> side.broadcastIn(join), BROADCAST, subject, evidence);
  }

  /** The large side's shuffle starts now, so the question must not come up again. */
  private static Outcome<LogicalPlan> settle(Join join, Outcome<LogicalPlan> refusal) {
    Side.LOOKUP.clear(join);
    return refusal;
  }

  private static boolean costsMoreThanShuffling(
      MeasuredLookup lookup, LogicalPlan large, Context<LogicalPlan> context) {
    // Spark itself would broadcast this much.
    if (lookup.rowBytes() <= context.conf().autoBroadcastJoinThreshold()) {
      return false;
    }
    int executorsAndDriver =
        context.session().sparkContext().statusTracker().getExecutorInfos().length;
    long sent = lookup.rowBytes() * Math.max(1, executorsAndDriver - 1);
    return sent / EXPANSION > Inputs.knownBytes(large);
  }
}
