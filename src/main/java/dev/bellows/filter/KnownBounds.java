package dev.bellows.filter;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.PassThroughNode;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.types.DataType;

/**
 * Reads the constant bounds on a column from the filters beneath it. Spark's own constraints would
 * say the same, but their number can grow exponentially.
 */
enum KnownBounds {
  LOWER,
  UPPER;

  /** The bound on {@code value}, unless {@code target} is known to keep it already. */
  Optional<Literal> tighter(
      Expression value, LogicalPlan plan, Expression target, LogicalPlan targetPlan) {
    Comparator<Object> order = tightness(value.dataType());
    return of(value, plan)
        .max(order)
        .filter(bound -> of(target, targetPlan).allMatch(known -> order.compare(known, bound) < 0))
        .map(bound -> new Literal(bound, value.dataType()));
  }

  private Comparator<Object> tightness(DataType type) {
    return this == LOWER ? new KeyOrder(type) : new KeyOrder(type).reversed();
  }

  /** Bounds that hold wherever the value is not null. */
  private Stream<Object> of(Expression value, LogicalPlan plan) {
    if (plan instanceof Filter filter) {
      return Stream.concat(setBy(filter.condition(), value), of(value, filter.child()));
    }
    if (plan instanceof Project || plan instanceof Aggregate) {
      Expression inner =
          Expressions.inlined(
              value,
              plan instanceof Project project
                  ? project.projectList()
                  : ((Aggregate) plan).aggregateExpressions());
      return widened(inner).isPresent() ? of(inner, plan.children().head()) : Stream.empty();
    }
    if (plan instanceof Join || plan instanceof PassThroughNode) {
      return Scala.stream(plan.children())
          .filter(input -> widened(value).filter(input.outputSet()::contains).isPresent())
          .flatMap(input -> of(value, input));
    }
    return Stream.empty();
  }

  private Stream<Object> setBy(Expression condition, Expression value) {
    Stream<Object> compared =
        Comparison.impliedBy(condition).stream()
            .flatMap(
                test ->
                    this == LOWER
                        ? constant(test.lesser(), test.greater(), value)
                        : constant(test.greater(), test.lesser(), value));
    Stream<Object> listed =
        Expressions.conjuncts(condition).stream()
            .flatMap(conjunct -> loosestListed(conjunct, value).stream());
    return Stream.concat(compared, listed);
  }

  private Optional<Object> loosestListed(Expression conjunct, Expression value) {
    if (!(conjunct instanceof In || conjunct instanceof InSet)) {
      return Optional.empty();
    }
    Expression tested = conjunct.children().head();
    List<Expression> items =
        conjunct instanceof InSet set
            ? Scala.stream(set.hset())
                .<Expression>map(item -> new Literal(item, tested.dataType()))
                .toList()
            : Scala.list(((In) conjunct).list());
    List<Object> values = items.stream().flatMap(item -> constant(item, tested, value)).toList();
    return values.size() == items.size()
        ? values.stream().min(tightness(value.dataType()))
        : Optional.empty();
  }

  /** A constant that {@code tested} is compared with, in the type of {@code value}. */
  private static Stream<Object> constant(Expression bound, Expression tested, Expression value) {
    boolean sameColumn =
        widened(tested)
            .flatMap(column -> widened(value).filter(column::semanticEquals))
            .isPresent();
    return bound instanceof Literal
            && sameColumn
            && holdsEveryValue(value.dataType(), tested.dataType())
        ? Stream.ofNullable(Expressions.cast(bound, value.dataType()).eval(null))
        : Stream.empty();
  }

  /** The column that the value is, in the same or a wider type. */
  private static Optional<Attribute> widened(Expression value) {
    if (value instanceof Cast cast && holdsEveryValue(cast.dataType(), cast.child().dataType())) {
      return widened(cast.child());
    }
    return value instanceof Attribute column ? Optional.of(column) : Optional.empty();
  }

  private static boolean holdsEveryValue(DataType wide, DataType narrow) {
    return wide.equals(narrow) || SafeExpressions.widensExactly(narrow, wide);
  }
}
