package dev.bellows.catalyst;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** A conjunct of a join condition that equates a value of the left side with one of the right. */
public record EquiKey(Expression conjunct, Expression left, Expression right) {
  public static List<EquiKey> allOf(Join join) {
    return Scala.optional(join.condition()).stream()
        .flatMap(condition -> Expressions.conjuncts(condition).stream())
        .flatMap(conjunct -> of(conjunct, join).stream())
        .toList();
  }

  /** How the report names a join. */
  public static String describe(Join join) {
    return "join on "
        + Expressions.columnNames(allOf(join).stream().map(EquiKey::conjunct).toList());
  }

  private static Optional<EquiKey> of(Expression conjunct, Join join) {
    if (conjunct instanceof EqualTo || conjunct instanceof EqualNullSafe) {
      Expression first = ((BinaryComparison) conjunct).left();
      Expression second = ((BinaryComparison) conjunct).right();
      if (readsOnly(first, join.left()) && readsOnly(second, join.right())) {
        return Optional.of(new EquiKey(conjunct, first, second));
      }
      if (readsOnly(second, join.left()) && readsOnly(first, join.right())) {
        return Optional.of(new EquiKey(conjunct, second, first));
      }
    }
    return Optional.empty();
  }

  private static boolean readsOnly(Expression value, LogicalPlan side) {
    return !value.references().isEmpty() && value.references().subsetOf(side.outputSet());
  }

  public boolean is(Expression leftValue, Expression rightValue) {
    return left.semanticEquals(leftValue) && right.semanticEquals(rightValue);
  }

  /** Whether both values are columns, cast or not. */
  public boolean comparesColumns() {
    return isColumn(left) && isColumn(right);
  }

  private static boolean isColumn(Expression value) {
    return value instanceof Attribute || (value instanceof Cast cast && isColumn(cast.child()));
  }

  /** The same kind of comparison between other values. */
  public Expression comparing(Expression leftValue, Expression rightValue) {
    return conjunct.withNewChildren(Scala.seq(List.of(leftValue, rightValue)));
  }
}
