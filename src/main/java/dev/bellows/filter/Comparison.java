package dev.bellows.filter;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.SafeExpressions;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.plans.QueryPlan;

/**
 * A comparison read as {@code lesser <= greater}, which {@code <} implies and {@code =} implies
 * twice.
 */
record Comparison(Expression lesser, Expression greater) {
  static List<Comparison> impliedBy(Expression predicate) {
    return Expressions.conjuncts(predicate).stream()
        .flatMap(Comparison::of)
        .filter(comparison -> KeyOrder.isKnownFor(comparison.lesser.dataType()))
        .toList();
  }

  private static Stream<Comparison> of(Expression conjunct) {
    if (!(conjunct instanceof BinaryComparison both) || conjunct instanceof EqualNullSafe) {
      return Stream.empty();
    }
    Comparison ascending = new Comparison(both.left(), both.right());
    Comparison descending = new Comparison(both.right(), both.left());
    if (conjunct instanceof EqualTo) {
      return Stream.of(ascending, descending);
    }
    if (conjunct instanceof LessThan || conjunct instanceof LessThanOrEqual) {
      return Stream.of(ascending);
    }
    return conjunct instanceof GreaterThan || conjunct instanceof GreaterThanOrEqual
        ? Stream.of(descending)
        : Stream.empty();
  }

  /** Whether it compares a value of one plan with one of another, and neither can fail. */
  boolean relates(QueryPlan<?> lesserSide, QueryPlan<?> greaterSide) {
    return isSafeValueOf(lesser, lesserSide) && isSafeValueOf(greater, greaterSide);
  }

  static boolean isSafeValueOf(Expression value, QueryPlan<?> side) {
    return !value.references().isEmpty()
        && value.references().subsetOf(side.outputSet())
        && SafeExpressions.neverFails(value);
  }
}
