package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.exchange.ENSURE_REQUIREMENTS$;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import org.apache.spark.sql.execution.joins.ShuffledJoin;

/**
 * Holds back the shuffle of a join's large side until the likely small side has run.
 *
 * <pre>
 * Join(Shuffle(large), Shuffle(lookup))
 *   =>  Join(Shuffle(AwaitLookup(large, Shuffle(lookup))), Shuffle(lookup))
 * </pre>
 *
 * Spark runs the two equal shuffles of the lookup as one, then plans again without the waiting
 * node, and {@link BroadcastMeasuredLookup} decides on the measured size. Rows are unchanged, since
 * only the order of stages is. It stops when the lookup has no stage left to run.
 */
public final class RunLookupFirst extends Rewrite<SparkPlan, SparkPlan> {
  static final Reason WAITING =
      new Reason("the likely small side runs before the large side is shuffled");
  static final Reason HINTED = new Reason("the join has a hint");
  static final Reason REUSE_OFF =
      new Reason("spark.sql.exchange.reuse is off, so the small side would run twice");
  static final Reason ALREADY_PLACED =
      new Reason("the large side needs no shuffle for this join alone");
  static final Reason PARALLELISM =
      new Reason("without the shuffle the work would run on fewer cores");
  static final Reason TOO_COMPLEX = new Reason("the small side has over 200 operators");

  /** The lookup's plan is repeated, so lookups within lookups would double it at each level. */
  private static final int MAX_LOOKUP_OPERATORS = 200;

  public RunLookupFirst() {
    super(RuleName.RunLookupFirst, SparkPlan.class);
  }

  @Override
  protected Outcome<SparkPlan> rewrite(SparkPlan node, Context<SparkPlan> context) {
    if (!(node instanceof ShuffledJoin)
        || !(Scala.optional(node.logicalLink()).orElse(null) instanceof Join join)
        || join.isStreaming()) {
      return skipped();
    }
    Optional<Side> chosen = Side.LOOKUP.of(join);
    if (chosen.isPresent()) {
      Side side = chosen.get();
      return canWait(node, side) ? appliedSilently(() -> waiting(node, side)) : skipped();
    }
    if (isStage(Side.LEFT.of(node)) || isStage(Side.RIGHT.of(node))) {
      return skipped();
    }
    String subject = EquiKey.describe(join);
    if (Side.LEFT.hintIn(join).isPresent() || Side.RIGHT.hintIn(join).isPresent()) {
      return declined(HINTED, subject);
    }
    LookupGuess guess = LookupGuess.of(join);
    String evidence =
        "the small side reads %s, the large side %s"
            .formatted(
                Bytes.text(Inputs.bytes(guess.side().of(join))), Bytes.text(guess.largeBytes()));
    Optional<Reason> objection = guess.objection(context).or(() -> hazard(node, guess, context));
    if (objection.isPresent()) {
      return declined(objection.get(), subject, evidence);
    }
    if (!canWait(node, guess.side())) {
      return skipped();
    }
    return applied(
        () -> {
          Side.LOOKUP.set(join, guess.side());
          return waiting(node, guess.side());
        },
        WAITING,
        subject,
        evidence);
  }

  private static Optional<Reason> hazard(
      SparkPlan node, LookupGuess guess, Context<SparkPlan> context) {
    LogicalPlan large = guess.side().other().of(guess.join());
    if (!context.conf().exchangeReuseEnabled()) {
      return Optional.of(REUSE_OFF);
    }
    if (context.placementMatters() || RowPlacement.matters(node)) {
      return Optional.of(Reason.PLACEMENT_MATTERS);
    }
    // A broadcast join computes columns only for the rows that match, and a limit stops it early.
    if (UserChecks.anywhereIn(large)) {
      return Optional.of(Reason.USER_CHECK);
    }
    if (shuffleOf(guess.side().other().of(node)).filter(own -> !isShared(own, context)).isEmpty()) {
      return Optional.of(ALREADY_PLACED);
    }
    if (Parallelism.dependsOnShuffle(large, context)) {
      return Optional.of(PARALLELISM);
    }
    if (Trees.nodes(guess.side().of(node)).count() > MAX_LOOKUP_OPERATORS) {
      return Optional.of(TOO_COMPLEX);
    }
    return Optional.empty();
  }

  private static boolean isShared(SparkPlan shuffle, Context<SparkPlan> context) {
    return Trees.nodesOf(Exchange.class, context.root()).filter(shuffle::sameResult).count() > 1;
  }

  private static boolean canWait(SparkPlan join, Side lookup) {
    return shuffleOf(lookup.other().of(join))
            .filter(shuffle -> !(shuffle.children().head() instanceof AwaitLookupExec))
            .isPresent()
        && Trees.nodes(lookup.of(join))
            .anyMatch(
                node ->
                    node instanceof Exchange
                        || (node instanceof QueryStageExec stage && !stage.isMaterialized()));
  }

  private static SparkPlan waiting(SparkPlan join, Side lookup) {
    SparkPlan large = lookup.other().of(join);
    SparkPlan shuffle = unsorted(large);
    SparkPlan await = new AwaitLookupExec(shuffle.children().head(), unsorted(lookup.of(join)));
    SparkPlan held = shuffle.withNewChildren(Scala.seqOf(await));
    return lookup
        .other()
        .replacedIn(
            join, large instanceof SortExec ? large.withNewChildren(Scala.seqOf(held)) : held);
  }

  /** The shuffle that Spark added to a side for this join, if it has not started. */
  private static Optional<SparkPlan> shuffleOf(SparkPlan side) {
    return Optional.of(unsorted(side))
        .filter(
            node ->
                node instanceof ShuffleExchangeLike shuffle
                    && shuffle.shuffleOrigin().equals(ENSURE_REQUIREMENTS$.MODULE$));
  }

  private static boolean isStage(SparkPlan side) {
    return unsorted(side) instanceof QueryStageExec;
  }

  private static SparkPlan unsorted(SparkPlan side) {
    return side instanceof SortExec sort ? sort.child() : side;
  }
}
