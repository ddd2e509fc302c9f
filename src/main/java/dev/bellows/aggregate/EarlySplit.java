package dev.bellows.aggregate;

import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SparkLine;
import dev.bellows.catalyst.Trees;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * An aggregate whose functions can be computed in part beneath a rollup or an outer join.
 *
 * @param step the {@code Expand} or the join
 * @param rows the step's input that the functions read
 * @param keys its columns that are needed for anything else
 */
record EarlySplit(
    Aggregate aggregate,
    LogicalPlan step,
    LogicalPlan rows,
    List<Attribute> keys,
    Map<Expression, Halves> calls) {

  static Optional<EarlySplit> of(Aggregate aggregate) {
    LogicalPlan step =
        aggregate.child() instanceof Project project
                && Scala.stream(project.projectList()).allMatch(Attribute.class::isInstance)
            ? project.child()
            : aggregate.child();
    LogicalPlan rows = manyRowsOf(step).orElse(null);
    if (rows == null || aggregate.containsPattern(TreePattern.PLAN_EXPRESSION())) {
      return Optional.empty();
    }
    Map<Expression, Halves> calls = new LinkedHashMap<>();
    for (AggregateExpression call : callsOf(aggregate)) {
      Optional<Halves> halves =
          canCross(call.aggregateFunction(), step, rows) ? Halves.of(call) : Optional.empty();
      if (halves.isEmpty()) {
        return Optional.empty();
      }
      calls.putIfAbsent(call.canonicalized(), halves.get());
    }
    AttributeSet needed = Expressions.references(readBesideCalls(aggregate, step));
    List<Attribute> keys = Scala.stream(rows.output()).filter(needed::contains).distinct().toList();
    boolean mayOverflow =
        callsOf(aggregate).stream().anyMatch(call -> Halves.mayOverflow(call.aggregateFunction()));
    return !keys.isEmpty()
            && (!mayOverflow || groupsByAll(keys, aggregate, step))
            && keys.stream().allMatch(key -> SafeExpressions.equalMeansIdentical(key.dataType()))
        ? Optional.of(new EarlySplit(aggregate, step, rows, keys, calls))
        : Optional.empty();
  }

  /** For each early row that is saved. */
  int copiesSaved() {
    return step instanceof Expand expand ? expand.projections().size() - 1 : 1;
  }

  LogicalPlan inTwoSteps() {
    List<Alias> early = calls.values().stream().flatMap(call -> call.early().stream()).toList();
    LogicalPlan few =
        SparkLine.aggregate(
            keys, Stream.<NamedExpression>concat(keys.stream(), early.stream()).toList(), rows);
    LogicalPlan input =
        step instanceof Expand expand
            ? expanded(expand, few, early.stream().map(Alias::toAttribute).toList())
            : step.mapChildren(side -> side == rows ? few : side);
    // From the top, but not into a replacement, which holds calls too.
    return aggregate.withNewChildren(Scala.seqOf(input)).mapExpressions(this::withLateHalves);
  }

  private Expression withLateHalves(Expression value) {
    return value instanceof AggregateExpression
        ? requireNonNull(calls.get(value.canonicalized())).late()
        : value.mapChildren(this::withLateHalves);
  }

  private LogicalPlan expanded(Expand expand, LogicalPlan few, List<Attribute> results) {
    List<Integer> grouped = groupedPositions(aggregate, expand);
    var copies =
        Scala.stream(expand.projections())
            .map(
                copy ->
                    Scala.<Expression>seq(
                        Stream.concat(grouped.stream().map(i -> copy.apply(i)), results.stream())
                            .toList()))
            .toList();
    List<Attribute> output =
        Stream.concat(grouped.stream().map(i -> expand.output().apply(i)), results.stream())
            .toList();
    return new Expand(Scala.seq(copies), Scala.seq(output), few);
  }

  /** The other side of such a join cannot be broadcast, so these rows are shuffled. */
  private static Optional<LogicalPlan> manyRowsOf(LogicalPlan step) {
    if (step instanceof Join join
        && !EquiKey.allOf(join).isEmpty()
        && join.hint().equals(JoinHint.NONE())) {
      if (join.joinType().equals(LeftOuter$.MODULE$)) {
        return Optional.of(join.right());
      }
      return Optional.of(join.left()).filter(left -> join.joinType().equals(RightOuter$.MODULE$));
    }
    return step instanceof Expand expand ? Optional.of(expand.child()) : Optional.empty();
  }

  private static boolean canCross(AggregateFunction function, LogicalPlan step, LogicalPlan rows) {
    if (!function.references().subsetOf(rows.outputSet())) {
      return false;
    }
    if (step instanceof Expand expand) {
      return IntStream.range(0, expand.output().size())
          .filter(i -> function.references().contains(expand.output().apply(i)))
          .allMatch(
              i ->
                  Scala.stream(expand.projections())
                      .allMatch(copy -> copy.apply(i).semanticEquals(expand.output().apply(i))));
    }
    // It will see rows that match nothing, so it may compute nothing on them. Where nothing
    // matches, its input has to be null.
    return Scala.stream(function.children())
        .allMatch(
            input ->
                input instanceof Attribute
                    || (function instanceof Count
                        && input instanceof Literal constant
                        && constant.value() != null));
  }

  /** Whether stock Spark computes each early total too, and so fails wherever it does. */
  private static boolean groupsByAll(List<Attribute> keys, Aggregate aggregate, LogicalPlan step) {
    if (!(step instanceof Expand expand)) {
      return false;
    }
    List<Integer> grouped = groupedPositions(aggregate, expand);
    return Scala.stream(expand.projections())
        .map(copy -> grouped.stream().map(i -> copy.apply(i)).toList())
        .anyMatch(set -> keys.stream().allMatch(key -> set.stream().anyMatch(key::semanticEquals)));
  }

  private static List<Expression> readBesideCalls(Aggregate aggregate, LogicalPlan step) {
    if (step instanceof Expand expand) {
      List<Integer> grouped = groupedPositions(aggregate, expand);
      return Scala.stream(expand.projections())
          .flatMap(copy -> grouped.stream().map(i -> copy.apply(i)))
          .toList();
    }
    return Stream.concat(
            Scala.stream(aggregate.groupingExpressions()), Scala.stream(step.expressions()))
        .toList();
  }

  private static List<Integer> groupedPositions(Aggregate aggregate, Expand expand) {
    AttributeSet grouped = Expressions.references(Scala.list(aggregate.groupingExpressions()));
    return IntStream.range(0, expand.output().size())
        .filter(i -> grouped.contains(expand.output().apply(i)))
        .boxed()
        .toList();
  }

  static List<AggregateExpression> callsOf(Aggregate aggregate) {
    return Trees.expressions(aggregate)
        .filter(AggregateExpression.class::isInstance)
        .map(AggregateExpression.class::cast)
        .toList();
  }
}
