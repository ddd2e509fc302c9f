package dev.bellows.write;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.PassThroughNode;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Trees;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;

/** Tells whether a task that runs again, after its output was lost, makes the same rows. */
final class Retries {
  private Retries() {}

  /** Files and literals, as opposed to a cache, an RDD or an outside system. */
  static boolean readsPlainSources(LogicalPlan plan) {
    return Trees.leaves(plan)
        .allMatch(
            leaf ->
                leaf instanceof Range
                    || leaf instanceof LocalRelation
                    || leaf instanceof HiveTableRelation
                    || Inputs.files(leaf).isPresent());
  }

  /** Whether no value depends on chance, or on the order in which a shuffle delivers its rows. */
  static boolean giveSameRows(LogicalPlan plan) {
    return Trees.nodes(plan)
        .allMatch(operator -> ignoresOrder(operator) && !RowPlacement.matters(operator));
  }

  /** The last digits of such a sum depend on the order of its terms. */
  static boolean sumsFloatingPoint(LogicalPlan plan) {
    return Trees.nodes(plan)
        .flatMap(Trees::expressions)
        .anyMatch(
            node ->
                (node instanceof Sum || node instanceof Average)
                    && !SafeExpressions.equalMeansIdentical(node.dataType()));
  }

  static boolean mayShuffleByFloatingSum(LogicalPlan plan) {
    return Trees.nodes(plan)
        .filter(operator -> !isRowByRow(operator))
        .anyMatch(operator -> operator.children().exists(Retries::sumsFloatingPoint));
  }

  private static boolean ignoresOrder(LogicalPlan operator) {
    if (operator instanceof Aggregate) {
      return Trees.expressions(operator)
          .filter(AggregateFunction.class::isInstance)
          .allMatch(
              function ->
                  function instanceof Count
                      || function instanceof Min
                      || function instanceof Max
                      || function instanceof Sum
                      || function instanceof Average);
    }
    return operator.children().isEmpty()
        || isRowByRow(operator)
        || operator instanceof Join
        || operator instanceof Expand
        || operator instanceof Sort;
  }

  static boolean isRowByRow(LogicalPlan operator) {
    return operator instanceof Project
        || operator instanceof Filter
        || operator instanceof Generate
        || operator instanceof Union
        || operator instanceof PassThroughNode;
  }
}
