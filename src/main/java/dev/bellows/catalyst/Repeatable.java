package dev.bellows.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;

/**
 * Tells whether a second run of a plan is sure to give the same rows, in any order. Spark's own
 * {@code deterministic} flag is not enough: RDDs, databases, UDFs and limits all have it.
 */
public final class Repeatable {
  private static final List<Class<? extends LogicalPlan>> OPERATORS =
      List.of(
          Expand.class,
          Filter.class,
          Generate.class,
          HiveTableRelation.class,
          Join.class,
          LocalRelation.class,
          PassThroughNode.class,
          Project.class,
          Range.class,
          RepartitionOperation.class,
          Sort.class,
          Union.class);

  private Repeatable() {}

  public static boolean isSure(LogicalPlan plan) {
    return Inputs.operators(plan)
        .allMatch(
            node -> isKnown(node) && !RowPlacement.matters(node) && !UserChecks.inOperator(node));
  }

  private static boolean isKnown(LogicalPlan node) {
    if (node instanceof Aggregate) {
      return ignoresOrder(node);
    }
    return Inputs.files(node).isPresent()
        || OPERATORS.stream().anyMatch(type -> type.isInstance(node));
  }

  /** Whether an aggregate gives the same values for any order of its input. */
  public static boolean ignoresOrder(QueryPlan<?> aggregate) {
    return Trees.expressions(aggregate)
        .allMatch(value -> !(value instanceof AggregateFunction) || isOrderFree(value));
  }

  /** The same, but for the last digits of floating-point sums. */
  public static boolean nearlyIgnoresOrder(QueryPlan<?> aggregate) {
    return Trees.expressions(aggregate)
        .filter(AggregateFunction.class::isInstance)
        .allMatch(value -> value instanceof Sum || value instanceof Average || isOrderFree(value));
  }

  private static boolean isOrderFree(Expression function) {
    return (function instanceof Count
            || function instanceof Min
            || function instanceof Max
            || function instanceof Sum
            || function instanceof Average
            || function instanceof AggregateNode)
        && SafeExpressions.equalMeansIdentical(function.dataType());
  }
}
