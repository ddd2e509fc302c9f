package dev.bellows.aggregate;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.FileContent;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.StoredFiles;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * An aggregate without groups, over filtered tables and inner joins.
 *
 * @param results what it computes
 * @param joins its input, without projections and filters
 * @param tables the leaves of that, from the left
 * @param filters the conjuncts on each table
 */
record Total(
    Aggregate aggregate,
    List<Expression> results,
    LogicalPlan joins,
    List<LogicalPlan> tables,
    List<List<Expression>> filters) {
  /** Empty unless all that it computes for a row is harmless on any other row. */
  static Optional<Total> of(LogicalPlan plan) {
    if (!(plan instanceof Aggregate aggregate)
        || !isOneRow(aggregate)
        || aggregate.containsPattern(TreePattern.PLAN_EXPRESSION())
        || !EarlySplit.callsOf(aggregate).stream().allMatch(Total::isPlain)
        || !Trees.nodes(aggregate.child()).allMatch(Total::isPlain)
        || !aggregate.deterministic()
        || UserChecks.anywhereIn(aggregate)) {
      return Optional.empty();
    }
    List<LogicalPlan> tables = new ArrayList<>();
    List<List<Expression>> filters = new ArrayList<>();
    LogicalPlan joins = bare(aggregate.child(), tables, filters);
    return Optional.of(
        new Total(aggregate, Scala.list(aggregate.expressions()), joins, tables, filters));
  }

  static boolean isOneRow(LogicalPlan plan) {
    return plan instanceof Aggregate total && total.groupingExpressions().isEmpty();
  }

  /** The same total in the columns of another, whose joins give the same result. */
  Total onTablesOf(Total other) {
    Map<ExprId, Expression> columns = new HashMap<>();
    for (int i = 0; i < joins.output().size(); i++) {
      columns.put(joins.output().apply(i).exprId(), other.joins.output().apply(i));
    }
    UnaryOperator<Expression> renamed = value -> Expressions.substituted(value, columns);
    return new Total(
        aggregate,
        results.stream().map(renamed).toList(),
        other.joins,
        other.tables,
        filters.stream().map(conjuncts -> conjuncts.stream().map(renamed).toList()).toList());
  }

  private static LogicalPlan bare(
      LogicalPlan rows, List<LogicalPlan> tables, List<List<Expression>> filters) {
    if (rows instanceof Project project) {
      return bare(project.child(), tables, filters);
    }
    if (rows instanceof Join) {
      return rows.mapChildren(side -> bare(side, tables, filters));
    }
    LogicalPlan table = rows instanceof Filter filter ? filter.child() : rows;
    tables.add(table);
    filters.add(
        rows instanceof Filter filter ? Expressions.conjuncts(filter.condition()) : List.of());
    return table;
  }

  private static boolean isPlain(AggregateExpression call) {
    AggregateFunction function = call.aggregateFunction();
    return !call.isDistinct()
        && (function instanceof Count
            || function instanceof Sum
            || function instanceof Average
            || function instanceof Min
            || function instanceof Max)
        && UnsafeRow.isMutable(function.dataType())
        && call.filter().isEmpty()
        && Scala.stream(function.children()).allMatch(SafeExpressions::neverFails);
  }

  /** What a text format makes of a malformed line depends on the columns that are read. */
  private static boolean isPlain(LogicalPlan step) {
    if (step instanceof Project project) {
      return Scala.stream(project.projectList()).allMatch(Attribute.class::isInstance);
    }
    boolean isKnown =
        step instanceof Join join
            ? join.joinType() instanceof InnerLike && join.hint().equals(JoinHint.NONE())
            : StoredFiles.relationOf(step).filter(FileContent::isKnownFor).isPresent();
    return isKnown && Scala.stream(step.expressions()).allMatch(SafeExpressions::neverFails);
  }
}
