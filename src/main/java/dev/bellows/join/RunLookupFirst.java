package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.joins.ShuffledJoin;

/**
 * Holds back the shuffle of a join's large side until the likely small side has run.
 *
 * <pre>
 * Join(Shuffle(large), Shuffle(lookup))  =>  Join(Shuffle(Await(large)), Shuffle(lookup))
 * </pre>
 *
 * Spark runs the lookup, then plans again without our nodes, and {@link BroadcastMeasuredLookup}
 * decides on the measured size. Rows are unchanged, since only the order of stages is. It stops
 * when the lookup has no stage left to run.
 */
public final class RunLookupFirst extends Rewrite<SparkPlan, SparkPlan> {
  static final Reason WAITING =
      new Reason("the likely small side runs before the large side is shuffled");
  static final Reason PARALLELISM =
      new Reason("without the shuffle the work would run on fewer cores");

  public RunLookupFirst() {
    super(RuleName.RunLookupFirst, SparkPlan.class);
  }

  @Override
  protected Outcome<SparkPlan> rewrite(SparkPlan node, Context<SparkPlan> context) {
    Join join = node instanceof ShuffledJoin ? Links.join(node).orElse(null) : null;
    if (join == null || Side.SUSPECT.of(join).isPresent()) {
      return skipped();
    }
    Side chosen = Side.LOOKUP.of(join).orElse(null);
    if (chosen != null) {
      return appliedSilently(() -> held(node, chosen, context));
    }
    if (Stages.startedShuffle(join.left()).isPresent()
        || Stages.startedShuffle(join.right()).isPresent()) {
      return skipped();
    }
    String subject = EquiKey.describe(join);
    LookupGuess guess = LookupGuess.of(join, context);
    Optional<Reason> objection = guess.objection(context).or(() -> hazard(node, guess, context));
    if (objection.isPresent()) {
      return declined(objection.get(), subject, guess.evidence());
    }
    if (!Stages.areLeftIn(guess.side().of(node))) {
      return skipped();
    }
    return applied(
        () -> {
          Side.LOOKUP.set(join, guess.side());
          return held(node, guess.side(), context);
        },
        WAITING,
        subject,
        guess.evidence());
  }

  private static SparkPlan held(SparkPlan join, Side lookup, Context<SparkPlan> context) {
    long limit = BroadcastLimit.of(context).inMemory();
    return Stages.heldFor(MeasuringShuffle.addedTo(join, lookup, limit), lookup, context.root());
  }

  private static Optional<Reason> hazard(
      SparkPlan node, LookupGuess guess, Context<SparkPlan> context) {
    if (Joins.placementMatters(node, context)) {
      return Optional.of(Reason.PLACEMENT_MATTERS);
    }
    // A broadcast join computes columns only for the rows that match, and a limit stops it early.
    List<LogicalPlan> streamed = guess.streamedOperators(context);
    if (streamed.stream().anyMatch(UserChecks::inOperator)
        || lastStage(guess.side().other().of(node)).anyMatch(UserChecks::inOperator)) {
      return Optional.of(Reason.USER_CHECK);
    }
    if (Pruning.reusesPlanOf(guess.join(), context)) {
      return Optional.of(Pruning.WOULD_BE_LOST);
    }
    return SharedShuffle.objection(node, guess.side(), context)
        .or(
            () ->
                Optional.of(PARALLELISM)
                    .filter(reason -> Parallelism.dependsOnShuffle(streamed, context)));
  }

  private static Stream<SparkPlan> lastStage(SparkPlan side) {
    SparkPlan top =
        Links.unstartedShuffle(side).map(shuffle -> shuffle.children().head()).orElse(side);
    return Trees.nodes(top, node -> !(node instanceof Exchange));
  }
}
