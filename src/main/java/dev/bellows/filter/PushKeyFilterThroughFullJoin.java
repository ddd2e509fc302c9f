package dev.bellows.filter;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Tag;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Copies a predicate on the key of a full outer USING join to both sides.
 *
 * <pre>
 * Filter(p(coalesce(a.k, b.k)), FullJoin(a, b, a.k = b.k))
 *   =>  Filter(p(coalesce(a.k, b.k)), FullJoin(Filter(p(a.k), a), Filter(p(b.k), b), a.k = b.k))
 * </pre>
 *
 * Rows are unchanged: each output row carries the key of the input rows that made it, so a row is
 * removed together with all its matches, and only if the filter would have removed their output. It
 * stops because the join is tagged.
 */
public final class PushKeyFilterThroughFullJoin extends Rewrite<LogicalPlan, Filter> {
  static final Reason PUSHED = new Reason("the key predicate is applied to both sides first");
  static final Reason INEXACT_KEY =
      new Reason("keys of this type can be equal without being identical");
  static final Reason MAY_FAIL =
      new Reason("the predicate is not known to be safe on rows that it did not see before");
  static final Reason INEXACT_READER =
      new Reason("a source would apply the predicate by its own rules, and could drop other rows");

  /** Spark makes a full join a left or right one when the filter also rejects a side's nulls. */
  private static final Set<JoinType> OUTER_JOINS =
      Set.of(FullOuter$.MODULE$, LeftOuter$.MODULE$, RightOuter$.MODULE$);

  private static final Tag<Boolean> DONE = new Tag<>("keyFilterPushed");

  public PushKeyFilterThroughFullJoin() {
    super(RuleName.PushKeyFilterThroughFullJoin, Filter.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Filter filter, Context<LogicalPlan> context) {
    if (!(filter.child() instanceof Join join)
        || !OUTER_JOINS.contains(join.joinType())
        || DONE.of(join).isPresent()) {
      return skipped();
    }
    MergedKeys keys = MergedKeys.of(join);
    List<Expression> onKeys =
        Expressions.conjuncts(filter.condition()).stream()
            .filter(keys::areAllThatIsReadBy)
            .toList();
    if (onKeys.isEmpty()) {
      return skipped();
    }
    String subject = "full join on " + Expressions.columnNames(onKeys);
    List<Expression> exact = onKeys.stream().filter(keys::areExactIn).toList();
    if (exact.isEmpty()) {
      return declined(INEXACT_KEY, subject);
    }
    Optional<Reason> hazard = JoinSide.hazardOfFiltering(filter, context.root());
    if (hazard.isPresent()) {
      return declined(hazard.get(), subject);
    }
    if (sharesSide(join, context)) {
      return declined(JoinSide.SHARED, subject);
    }
    List<JoinSide> sides =
        List.of(new JoinSide(join.left(), keys::onLeft), new JoinSide(join.right(), keys::onRight));
    List<Expression> safe =
        exact.stream().filter(p -> sides.stream().allMatch(side -> side.cannotFail(p))).toList();
    if (safe.isEmpty()) {
      return declined(MAY_FAIL, subject);
    }
    List<Expression> pushed = safe.stream().filter(p -> Readers.agreeWithSpark(keys, p)).toList();
    if (pushed.isEmpty()) {
      return declined(INEXACT_READER, subject);
    }
    return applied(
        () -> {
          List<LogicalPlan> filtered = sides.stream().map(side -> side.filtered(pushed)).toList();
          LogicalPlan narrowed = join.withNewChildren(Scala.seq(filtered));
          return filter.withNewChildren(Scala.seqOf(DONE.set(narrowed, true)));
        },
        PUSHED,
        subject,
        pushed.size() + " of " + onKeys.size() + " key predicates");
  }

  /**
   * Spark computes and shuffles such a side once for both joins, unless their filters differ. In a
   * stack of joins they do not, since the predicate goes all the way down.
   */
  private static boolean sharesSide(Join join, Context<LogicalPlan> context) {
    return context.ancestors().stream().noneMatch(above -> DONE.of(above).isPresent())
        && Scala.stream(join.children())
            .anyMatch(
                side ->
                    JoinSide.joinsReading(side, context.root())
                        > JoinSide.joinsReading(side, join));
  }
}
