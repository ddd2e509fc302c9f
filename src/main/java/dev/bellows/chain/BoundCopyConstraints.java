package dev.bellows.chain;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;

/**
 * Keeps Spark from restating a predicate once for every mix of its columns and their copies, which
 * for twelve copied columns is 4,096 times.
 *
 * <pre>
 * Project(a1 AS b1, ..., Filter(p(a1, ...)))  =>  Project(HiddenCopy(a1) AS b1, ..., Filter(...))
 * </pre>
 *
 * Rows are unchanged: the wrapper gives its child's value, and is taken off again once Spark has
 * inferred its filters. Join keys are not hidden, since what Spark infers for them pays. It stops
 * because a hidden copy is not a copy.
 */
final class BoundCopyConstraints extends Rewrite<LogicalPlan, LogicalPlan> {
  static final Reason HIDDEN =
      new Reason("Spark does not restate a filter for copies of its columns");

  /** The forms of one predicate that Spark may keep. */
  private static final int BUDGET = 64;

  BoundCopyConstraints() {
    super(RuleName.BoundCopyConstraints, LogicalPlan.class);
  }

  static boolean hasWork(LogicalPlan plan) {
    return !copiesToHide(plan).isEmpty();
  }

  @Override
  protected boolean rootOnly() {
    return true;
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(LogicalPlan plan, Context<LogicalPlan> context) {
    Set<ExprId> copies =
        context.conf().constraintPropagationEnabled() ? copiesToHide(plan) : Set.of();
    if (copies.isEmpty()) {
      return skipped();
    }
    return applied(
        () ->
            plan.transformAllExpressions(
                Scala.everywhere(
                    node ->
                        node instanceof Alias alias && copies.contains(alias.exprId())
                            ? MergeSteps.named(alias, new HiddenCopy(alias.child()))
                            : node)),
        HIDDEN,
        "copied columns",
        copies.size() + " copies");
  }

  private static Set<ExprId> copiesToHide(LogicalPlan plan) {
    List<LogicalPlan> operators = Trees.nodes(plan).toList();
    Map<ExprId, ExprId> sources = new HashMap<>();
    for (LogicalPlan operator : operators) {
      if (operator instanceof Project project) {
        Definitions.in(project)
            .filter(alias -> alias.child() instanceof Attribute)
            .forEach(alias -> sources.put(alias.exprId(), ((Attribute) alias.child()).exprId()));
      }
    }
    Map<ExprId, List<ExprId>> copiesOf =
        sources.keySet().stream().collect(Collectors.groupingBy(sources::get));
    Set<ExprId> hidden = new HashSet<>();
    for (LogicalPlan operator : operators) {
      if (operator instanceof Filter filter) {
        for (Expression conjunct : Expressions.conjuncts(filter.condition())) {
          List<List<ExprId>> copies =
              Definitions.idsReadBy(conjunct)
                  .distinct()
                  .map(id -> copiesOf.getOrDefault(id, List.of()))
                  .filter(ids -> !ids.isEmpty())
                  .toList();
          double forms =
              copies.stream().mapToDouble(ids -> ids.size() + 1).reduce(1, (a, b) -> a * b);
          if (copies.size() > 1 && forms > BUDGET) {
            copies.forEach(hidden::addAll);
          }
        }
      }
    }
    for (LogicalPlan operator : hidden.isEmpty() ? List.<LogicalPlan>of() : operators) {
      if (operator instanceof Join) {
        Scala.stream(operator.expressions())
            .flatMap(Definitions::idsReadBy)
            .forEach(hidden::remove);
      }
    }
    return hidden;
  }
}
