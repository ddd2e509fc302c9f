package dev.bellows.aggregate;

import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Repeatable;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.StoredFiles;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.optimizer.DecimalAggregates$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;

/**
 * Lets Spark compute once an aggregate that a query reads twice. Spark shares a stage only between
 * equal plans, and the null check that it infers from a join makes one copy differ.
 *
 * <pre>
 * Join(Aggregate(k, Filter(isnotnull(k), t)), ...) and Aggregate(k, t)  =>  Join(Aggregate(k, t), ...)
 * </pre>
 *
 * Rows are unchanged: the groups with a null key, which the other copy computes anyway, match
 * nothing in the join. It stops because the copies are then equal.
 */
public final class ShareRepeatedAggregate extends Rewrite<LogicalPlan, Aggregate> {
  static final Reason SHARED =
      new Reason("a null check is left to the join, so that a repeated aggregate runs once");

  /** Comparing copies takes time with the square of their number. */
  private static final int MAX_AGGREGATES = 50;

  public ShareRepeatedAggregate() {
    super(RuleName.ShareRepeatedAggregate, Aggregate.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Aggregate aggregate, Context<LogicalPlan> context) {
    List<Attribute> joined =
        Scala.stream(aggregate.groupingExpressions())
            .filter(Attribute.class::isInstance)
            .map(Attribute.class::cast)
            .filter(column -> isNullDroppedAbove(column, aggregate, context.ancestors()))
            .toList();
    if (joined.isEmpty() || Inputs.knownBytes(aggregate) < context.settings().minBytes()) {
      return skipped();
    }
    List<Aggregate> all =
        Trees.withSubqueries(context.root())
            .filter(Aggregate.class::isInstance)
            .map(Aggregate.class::cast)
            .toList();
    List<Aggregate> others =
        all.stream()
            .filter(
                other ->
                    other.groupingExpressions().size() == aggregate.groupingExpressions().size())
            .filter(other -> !other.outputSet().equals(aggregate.outputSet()))
            .toList();
    if (all.size() > MAX_AGGREGATES
        || others.isEmpty()
        || !isHarmlessOnMoreRows(aggregate)
        || context.placementMatters()
        || context.ancestors().stream().anyMatch(UserChecks::inOperator)
        || hasCopy(aggregate, others)) {
      return skipped();
    }
    return Stream.concat(joined.stream().map(List::of), Stream.of(joined))
        .distinct()
        .map(keys -> (Aggregate) aggregate.mapChildren(rows -> withoutNullChecks(keys, rows)))
        .filter(relaxed -> hasCopy(relaxed, others))
        .findFirst()
        .map(
            relaxed ->
                Outcome.<LogicalPlan>applied(
                    () -> relaxed,
                    SHARED,
                    "groups by "
                        + Expressions.columnNames(Scala.list(aggregate.groupingExpressions())),
                    ""))
        .orElse(skipped());
  }

  /** Whether a group with no such key reaches a join that drops it, and fails nowhere before. */
  private static boolean isNullDroppedAbove(
      Attribute key, Aggregate aggregate, Collection<LogicalPlan> ancestors) {
    Set<ExprId> names = new HashSet<>(Set.of(key.exprId()));
    Predicate<Expression> isKey =
        value -> value instanceof Attribute column && names.contains(column.exprId());
    for (LogicalPlan step : Stream.concat(Stream.of(aggregate), ancestors.stream()).toList()) {
      if ((step != aggregate && !passesRowsOn(step)) || mayFail(step)) {
        return false;
      }
      if (step instanceof Join join
          && EquiKey.allOf(join).stream()
              .filter(pair -> pair.conjunct() instanceof EqualTo)
              .anyMatch(pair -> isKey.test(pair.left()) || isKey.test(pair.right()))) {
        return true;
      }
      for (Expression value : Scala.<Expression>list(step.expressions())) {
        if (value instanceof Alias alias && isKey.test(alias.child())) {
          names.add(alias.exprId());
        }
      }
    }
    return false;
  }

  private static boolean isHarmlessOnMoreRows(Aggregate aggregate) {
    return Repeatable.isSure(aggregate)
        && Trees.nodes(aggregate.child())
            .allMatch(step -> step.children().isEmpty() || (passesRowsOn(step) && !mayFail(step)));
  }

  private static boolean passesRowsOn(LogicalPlan step) {
    return step instanceof Project
        || step instanceof Filter
        || (step instanceof Join join && join.joinType() instanceof InnerLike);
  }

  private static boolean mayFail(LogicalPlan step) {
    return Scala.stream(step.expressions()).anyMatch(ShareRepeatedAggregate::mayFail);
  }

  private static boolean mayFail(Expression value) {
    if (value instanceof ScalarSubquery subquery) {
      return subquery.isCorrelated();
    }
    boolean isSafe =
        value instanceof Alias
            || value instanceof AggregateExpression
            || (value instanceof AggregateFunction function && !Halves.mayOverflow(function))
            || SafeExpressions.isAllowed(value);
    return !isSafe || Scala.stream(value.children()).anyMatch(ShareRepeatedAggregate::mayFail);
  }

  private static LogicalPlan withoutNullChecks(List<Attribute> keys, LogicalPlan rows) {
    LogicalPlan result = rows.mapChildren(input -> withoutNullChecks(keys, input));
    if (!(result instanceof Filter filter)) {
      return result;
    }
    List<Expression> kept =
        Expressions.conjuncts(filter.condition()).stream()
            .filter(test -> keys.stream().map(IsNotNull::new).noneMatch(test::semanticEquals))
            .toList();
    return kept.isEmpty() ? filter.child() : new Filter(Expressions.and(kept), filter.child());
  }

  private static boolean hasCopy(Aggregate aggregate, List<Aggregate> others) {
    return others.stream()
        .filter(other -> other.child().sameResult(aggregate.child()))
        .filter(other -> shuffledValues(other).equals(shuffledValues(aggregate)))
        .anyMatch(other -> StoredFiles.areSame(other, aggregate));
  }

  /** A subquery has been through Spark's later rule for decimals already. */
  private static List<Expression> shuffledValues(Aggregate aggregate) {
    var planned = (Aggregate) DecimalAggregates$.MODULE$.apply(aggregate);
    return Stream.concat(
            Scala.stream(planned.groupingExpressions()),
            EarlySplit.callsOf(planned).stream().map(Expression.class::cast))
        .map(value -> Expressions.bound(value, Scala.list(planned.child().output())))
        .map(Expression::canonicalized)
        .distinct()
        .toList();
  }
}
