package dev.bellows.filter;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Tag;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Carries constant bounds across a join's inequalities, and across keys of different width. Spark
 * does so only across an equality of two columns of one type.
 *
 * <pre>
 * Join(Filter(a.k >= 30, a), b, b.k >= a.k)  =>  Join(Filter(a.k >= 30, a), Filter(b.k >= 30, b), ...)
 * </pre>
 *
 * Rows are unchanged: a row outside the bound matches nothing, and is removed only from a side that
 * then leaves no trace. It stops because the join is tagged.
 */
public final class InferJoinBounds extends Rewrite<LogicalPlan, Join> {
  static final Reason INFERRED =
      new Reason("a bound on one side's key is applied to the other side too");

  private static final Tag<Boolean> DONE = new Tag<>("boundsInferred");

  public InferJoinBounds() {
    super(RuleName.InferJoinBounds, Join.class);
  }

  /** A bound that a lower join infers can then cross the join above. */
  @Override
  protected int mostPasses() {
    return 10;
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Join join, Context<LogicalPlan> context) {
    if (join.condition().isEmpty() || DONE.of(join).isPresent()) {
      return skipped();
    }
    Map<Hand, List<Expression>> bounds = new EnumMap<>(Hand.class);
    for (Hand hand : Hand.values()) {
      List<Expression> inferred =
          hand.isIdleWithoutMatch(join.joinType()) ? boundsFor(hand, join) : List.of();
      if (!inferred.isEmpty()) {
        bounds.put(hand, inferred);
      }
    }
    if (bounds.isEmpty()) {
      return skipped();
    }
    List<Expression> all = bounds.values().stream().flatMap(List::stream).toList();
    String subject = "join on " + Expressions.columnNames(all);
    Optional<Reason> hazard = JoinSide.hazardOfFiltering(join, context);
    if (hazard.isPresent()) {
      return declined(hazard.get(), subject);
    }
    if (bounds.keySet().stream()
        .anyMatch(hand -> JoinSide.joinsReading(hand.of(join), context.root()) > 1)) {
      return declined(JoinSide.SHARED, subject);
    }
    return applied(
        () -> {
          LogicalPlan narrowed = join;
          for (var entry : bounds.entrySet()) {
            Hand hand = entry.getKey();
            narrowed = hand.replacedIn(narrowed, sideOf(hand, join).filtered(entry.getValue()));
          }
          return DONE.set(narrowed, true);
        },
        INFERRED,
        subject,
        all.size() + (all.size() == 1 ? " bound" : " bounds"));
  }

  private static List<Expression> boundsFor(Hand hand, Join join) {
    LogicalPlan side = hand.of(join);
    LogicalPlan other = hand.other().of(join);
    List<Expression> bounds = new ArrayList<>();
    for (Comparison link : Comparison.impliedBy(join.condition().get())) {
      if (link.relates(other, side)) {
        KnownBounds.LOWER
            .tighter(link.lesser(), other, link.greater(), side)
            .ifPresent(bound -> bounds.add(new GreaterThanOrEqual(link.greater(), bound)));
      } else if (link.relates(side, other)) {
        KnownBounds.UPPER
            .tighter(link.greater(), other, link.lesser(), side)
            .ifPresent(bound -> bounds.add(new LessThanOrEqual(link.lesser(), bound)));
      }
    }
    return bounds.stream()
        .distinct()
        .filter(bound -> sideOf(hand, join).cannotFail(bound) && Readers.agreeOnOrder(join, bound))
        .toList();
  }

  private static JoinSide sideOf(Hand hand, Join join) {
    return new JoinSide(hand.of(join), UnaryOperator.identity());
  }
}
