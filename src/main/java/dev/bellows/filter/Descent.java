package dev.bellows.filter;

import dev.bellows.catalyst.AwaitExec;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;

/**
 * Follows a key down through one operator. Each row of the operator takes its key from a row of the
 * input, and removing input rows by their key only removes output with that key.
 */
final class Descent {
  /** Substituting aliases can double a key at each step. */
  private static final int MAX_KEY_NODES = 50;

  /** The key as an input of the operator has it. */
  record Step(SparkPlan input, Expression key) {}

  private Descent() {}

  /** Empty if the key cannot pass. Limits, windows, samples and rollups are among what stops it. */
  static List<Step> below(SparkPlan operator, Expression key) {
    List<Step> steps = candidates(operator, key);
    return steps.stream().allMatch(Descent::isValid) ? steps : List.of();
  }

  private static List<Step> candidates(SparkPlan operator, Expression key) {
    if (operator instanceof BaseJoinExec join) {
      return throughJoin(join, key);
    }
    if (operator instanceof UnionExec) {
      return Scala.stream(operator.children())
          .map(branch -> new Step(branch, byPosition(key, operator, branch)))
          .toList();
    }
    if (operator instanceof ProjectExec project) {
      return List.of(new Step(project.child(), Expressions.inlined(key, project.projectList())));
    }
    if (operator instanceof BaseAggregateExec aggregate) {
      Expression grouped = Expressions.inlined(key, aggregate.resultExpressions());
      List<ExprId> groups =
          Scala.stream(aggregate.groupingExpressions()).map(NamedExpression::exprId).toList();
      return Trees.nodesOf(Attribute.class, grouped)
              .allMatch(column -> groups.contains(column.exprId()))
          ? List.of(
              new Step(
                  operator.children().head(),
                  Expressions.inlined(grouped, aggregate.groupingExpressions())))
          : List.of();
    }
    return passesRowsOn(operator) ? List.of(new Step(operator.children().head(), key)) : List.of();
  }

  /** A round-robin or range shuffle places a row by the other rows. */
  private static boolean passesRowsOn(SparkPlan operator) {
    return operator instanceof FilterExec
        || operator instanceof SortExec
        || operator instanceof AwaitExec
        || operator instanceof BroadcastExchangeExec
        || (operator instanceof ShuffleExchangeExec
            && operator.outputPartitioning() instanceof HashPartitioning);
  }

  /** Never into a side whose absence makes rows, as that of an outer or anti join does. */
  private static List<Step> throughJoin(BaseJoinExec join, Expression key) {
    List<Step> steps = new ArrayList<>();
    for (Hand hand : Hand.values()) {
      if (hand.suppliesEveryRowOf(join.joinType())
          && key.references().subsetOf(hand.of((SparkPlan) join).outputSet())) {
        steps.add(new Step(hand.of((SparkPlan) join), key));
        int position = indexOf(key, hand.keys(join));
        if (position >= 0 && hand.other().suppliesEveryRowOf(join.joinType())) {
          steps.add(
              new Step(hand.other().of((SparkPlan) join), hand.other().keys(join).get(position)));
        }
      }
    }
    return steps.size() == 2 && !isValid(steps.get(1)) ? steps.subList(0, 1) : steps;
  }

  private static int indexOf(Expression key, List<Expression> keys) {
    return IntStream.range(0, keys.size())
        .filter(i -> keys.get(i).semanticEquals(key))
        .findFirst()
        .orElse(-1);
  }

  /** A constant key would pass any operator, also an aggregate over all rows. */
  private static boolean isValid(Step step) {
    return !step.key.references().isEmpty()
        && step.key.references().subsetOf(step.input.outputSet())
        && Trees.nodes(step.key).count() <= MAX_KEY_NODES
        && SafeExpressions.neverFails(step.key);
  }

  private static Expression byPosition(Expression key, SparkPlan union, SparkPlan branch) {
    List<Attribute> outer = Scala.list(union.output());
    List<Attribute> inner = Scala.list(branch.output());
    Map<ExprId, Expression> definitions = new HashMap<>();
    for (int i = 0; i < outer.size(); i++) {
      definitions.putIfAbsent(outer.get(i).exprId(), inner.get(i));
    }
    return Expressions.substituted(key, definitions);
  }
}
