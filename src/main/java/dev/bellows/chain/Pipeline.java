package dev.bellows.chain;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.RowPlacement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;

/** The projections and filters, the lowest first, that Spark would push a filter through. */
record Pipeline(List<LogicalPlan> operators, LogicalPlan base) {
  static Pipeline endingAt(LogicalPlan top) {
    Deque<LogicalPlan> operators = new ArrayDeque<>();
    LogicalPlan node = top;
    while (continuesThrough(node)) {
      operators.push(node);
      node = node.children().head();
    }
    return new Pipeline(List.copyOf(operators), node);
  }

  List<Project> projections() {
    return operators.stream().filter(Project.class::isInstance).map(Project.class::cast).toList();
  }

  Definitions definitions() {
    Definitions definitions = new Definitions();
    projections().stream().flatMap(Definitions::in).forEach(definitions::add);
    return definitions;
  }

  /** In the order in which Spark evaluates them once it has combined the filters. */
  List<Expression> conjuncts() {
    return operators.stream()
        .filter(Filter.class::isInstance)
        .flatMap(filter -> Expressions.conjuncts(((Filter) filter).condition()).stream())
        .toList();
  }

  static boolean continuesThrough(LogicalPlan node) {
    if (node instanceof SubqueryAlias || node instanceof View) {
      return true;
    }
    return (node instanceof Filter
            || (node instanceof Project project && !Definitions.reusesId(project)))
        && !RowPlacement.matters(node)
        && !(Chains.hasSubquery(node) && !node.subqueries().isEmpty());
  }
}
