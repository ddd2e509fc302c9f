package dev.bellows.filter;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.BeforeCodegen;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Repeatable;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.SideSize;
import dev.bellows.catalyst.Tag;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;

/**
 * Filters the large side of a join by the keys that its finished small side holds.
 *
 * <pre>
 * Join(Shuffle(Scan), small)  =>  Join(Shuffle(Await(Scan)), small)             while small runs
 *                             =>  Join(Shuffle(Filter(may_match, Scan')), small)  once it is done
 * </pre>
 *
 * Rows are unchanged: only rows that match nothing are removed, from a side that then leaves no
 * trace. Spark plans afresh after each stage, so the rule never meets its own output.
 */
public final class FilterByJoinKeys extends Rewrite<SparkPlan, SparkPlan> {
  static final Reason FILTERED = new Reason("the large side is filtered by the small side's keys");
  static final Reason TOO_MANY_KEYS =
      new Reason("reading the small side's keys would cost more than it could save");
  static final Reason NOT_REPEATABLE =
      new Reason("if its shuffle files were lost, the small side could come back with other keys");
  static final Reason SHARED =
      new Reason("a filter would make Spark repeat a stage that it now runs once");
  static final Reason NATIVE_ENGINE =
      new Reason("another engine runs the plan, and does not know Bellows's filter");

  /** How many times larger a shuffled side must look to be made to wait for the other. */
  private static final int MIN_RATIO = 4;

  /** The stored bytes of the large side that pay for one key, if a shuffle of them is at stake. */
  private static final int BYTES_PER_KEY_BEFORE_SHUFFLE = 64;

  private static final int BYTES_PER_KEY = 2048;

  private static final Tag<Boolean> MARKED = new Tag<>("subqueryJoinsMarked");

  public FilterByJoinKeys() {
    super(RuleName.FilterByJoinKeys, SparkPlan.class);
  }

  @Override
  protected Outcome<SparkPlan> rewrite(SparkPlan node, Context<SparkPlan> context) {
    Join join = Links.join(node).orElse(null);
    if (join == null || !(node instanceof BaseJoinExec physical) || isNullAware(node)) {
      return skipped();
    }

    for (Hand large : Hand.values()) {
      if (large.isIdleWithoutMatch(physical.joinType())
          && isTheLargeSide(large, node, join, context)) {
        return filter(node, join, large, context);
      }
    }
    return skipped();
  }

  /** To {@code NOT IN}, a null key matches everything. */
  private static boolean isNullAware(SparkPlan join) {
    return join instanceof BroadcastHashJoinExec hash && hash.isNullAwareAntiJoin();
  }

  private static boolean isTheLargeSide(
      Hand hand, SparkPlan node, Join join, Context<SparkPlan> context) {
    if (JoinKey.isBroadcast(hand.of(node))) {
      return false;
    }
    SideSize size = context.sizeOf(hand.of(join));
    long floor = context.settings().minBytes();
    if (size.read() < (double) floor) {
      return false;
    }
    if (JoinKey.isBroadcast(hand.other().of(node))) {
      return true;
    }
    SideSize other = context.sizeOf(hand.other().of(join));
    return other.likely() * MIN_RATIO < size.likely() || other.read() * MIN_RATIO < size.read();
  }

  private static Outcome<SparkPlan> filter(
      SparkPlan node, Join join, Hand large, Context<SparkPlan> context) {
    List<Landing> landings =
        JoinKey.allOf((BaseJoinExec) node, large).stream()
            .flatMap(key -> Landing.allOf(key, node, large).stream())
            .filter(landing -> KeyFilters.haveUseAt(landing, node))
            .filter(landing -> bytesAt(landing, context) >= (double) context.settings().minBytes())
            .toList();
    if (landings.isEmpty()) {
      return skipped();
    }
    String subject =
        "join on "
            + Expressions.columnNames(landings.stream().map(at -> at.key().target()).toList());
    Optional<Reason> hazard = hazard(node, join, large, context);
    if (hazard.isPresent()) {
      return declined(hazard.get(), subject);
    }
    List<Landing> usable =
        landings.stream().filter(at -> objection(at, node, large, context).isEmpty()).toList();
    if (usable.isEmpty()) {
      Landing first = landings.get(0);
      Reason reason = objection(first, node, large, context).orElseThrow();
      Optional<FinishedSide> small = FinishedSide.of(first.key().source());
      boolean mayYetBeBroadcast = small.isEmpty() && large.suppliesEveryRowOf(join.joinType());
      return reason.equals(NOT_REPEATABLE) && mayYetBeBroadcast
          ? skipped()
          : declined(
              reason,
              subject,
              small.map(side -> String.format(Locale.ROOT, "%,d rows", side.rows())).orElse(""));
    }
    Supplier<SparkPlan> filtered = () -> new KeyFilters(usable, node, context).applied();
    // Otherwise it is reported when a filtered stage starts, since Spark may refuse the plan.
    return context.settings().dryRun()
        ? applied(filtered, FILTERED, subject, "")
        : appliedSilently(filtered);
  }

  private static Optional<Reason> hazard(
      SparkPlan node, Join join, Hand large, Context<SparkPlan> context) {
    if (MARKED.of(context.root()).isEmpty()) {
      SharedStages.markJoinsOfSubqueriesIn(MARKED.set(context.root(), true));
    }
    if (BeforeCodegen.hasNativeEngine(context.session())) {
      return Optional.of(NATIVE_ENGINE);
    }
    if (UserChecks.inOperator(join)
        || Inputs.operators(large.of(join)).anyMatch(UserChecks::inOperator)) {
      return Optional.of(Reason.USER_CHECK);
    }
    // Fewer files mean fewer partitions, also for a branch of a union that shares the stage.
    SparkPlan small = large.other().of(node);
    if (Trees.nodes(context.root(), plan -> plan != small || !JoinKey.isBroadcast(small))
        .anyMatch(RowPlacement::matters)) {
      return Optional.of(Reason.PLACEMENT_MATTERS);
    }
    return SharedStages.isSharedWithSubquery(join) ? Optional.of(SHARED) : Optional.empty();
  }

  private static Optional<Reason> objection(
      Landing landing, SparkPlan node, Hand large, Context<SparkPlan> context) {
    Join join = Links.join(node).orElseThrow();
    LogicalPlan small = large.other().of(join);
    SparkPlan source = landing.key().source();
    // Also above its shuffle, where a check runs only if the large side has rows to be joined.
    if (!JoinKey.isBroadcast(source) && !Repeatable.isSure(small)) {
      return Optional.of(NOT_REPEATABLE);
    }
    if (!landing.exchanges().isEmpty() && losesCheckIfEmpty(join, small, context)) {
      return Optional.of(Reason.USER_CHECK);
    }
    if (FinishedSide.of(source).filter(side -> !pays(side, landing, context)).isPresent()) {
      return Optional.of(TOO_MANY_KEYS);
    }
    return SharedStages.lieOnPathOf(landing, node, context.root())
        ? Optional.of(SHARED)
        : Optional.empty();
  }

  /** The small side has run by then, but Spark reads what it observed from the final plan. */
  private static boolean losesCheckIfEmpty(
      Join join, LogicalPlan small, Context<SparkPlan> context) {
    return Inputs.operators(small).anyMatch(CollectMetrics.class::isInstance)
        || JoinSide.hasCheckBeside(
            join, context.ancestors().stream().flatMap(above -> Links.join(above).stream()));
  }

  private static boolean pays(FinishedSide side, Landing landing, Context<SparkPlan> context) {
    double bytesPerKey =
        landing.exchanges().isEmpty() ? BYTES_PER_KEY : BYTES_PER_KEY_BEFORE_SHUFFLE;
    return side.isWithinLimits()
        && (context.settings().minBytes() == 0
            || side.rows() * bytesPerKey <= bytesAt(landing, context));
  }

  private static double bytesAt(Landing landing, Context<SparkPlan> context) {
    return Links.plan(landing.node()).map(plan -> context.sizeOf(plan).read()).orElse(0.0);
  }
}
