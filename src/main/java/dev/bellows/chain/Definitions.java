package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;

/**
 * The computed columns of some projections, taken out of them to be put back elsewhere. Each column
 * has an id of its own, so it can be computed anywhere above its inputs and below its readers.
 */
final class Definitions {
  /** Those not yet taken, each after the ones that it reads. */
  private final Map<ExprId, Alias> waiting = new LinkedHashMap<>();

  static Stream<Alias> in(Project project) {
    return Scala.stream(project.projectList())
        .filter(Alias.class::isInstance)
        .map(Alias.class::cast);
  }

  /** Whether an alias takes over the id of an input column, which would make it two columns. */
  static boolean reusesId(Project project) {
    return in(project).anyMatch(alias -> project.child().outputSet().contains(alias));
  }

  static Stream<ExprId> idsReadBy(Expression expression) {
    return Trees.nodesOf(Attribute.class, expression).map(Attribute::exprId);
  }

  void add(Alias alias) {
    waiting.put(alias.exprId(), alias);
  }

  List<Alias> all() {
    return List.copyOf(waiting.values());
  }

  /** The waiting columns that the expressions read, directly or not. */
  List<Alias> neededBy(Collection<? extends Expression> readers) {
    Set<ExprId> needed = new HashSet<>();
    Deque<Expression> unread = new ArrayDeque<>(readers);
    while (!unread.isEmpty()) {
      for (ExprId id : idsReadBy(unread.remove()).toList()) {
        Alias alias = waiting.get(id);
        if (alias != null && needed.add(id)) {
          unread.add(alias);
        }
      }
    }
    return waiting.values().stream().filter(alias -> needed.contains(alias.exprId())).toList();
  }

  List<Alias> take(List<Alias> aliases) {
    return aliases.stream().filter(alias -> waiting.remove(alias.exprId()) != null).toList();
  }

  /** The expression in terms of columns that are not waiting. */
  Expression inline(Expression expression) {
    return expression.transformUp(
        Scala.everywhere(
            node -> {
              Alias alias = node instanceof Attribute column ? waiting.get(column.exprId()) : null;
              return alias == null ? node : inline(alias.child());
            }));
  }

  /** How many nodes {@link #inline} would give, without building them. */
  double inlinedSize(Expression expression) {
    Map<ExprId, Double> sizes = new HashMap<>();
    for (Alias alias : neededBy(List.of(expression))) {
      sizes.put(alias.exprId(), size(alias.child(), sizes));
    }
    return size(expression, sizes);
  }

  private static double size(Expression expression, Map<ExprId, Double> sizes) {
    return Trees.nodes(expression)
        .mapToDouble(
            node -> node instanceof Attribute column ? sizes.getOrDefault(column.exprId(), 1.0) : 1)
        .sum();
  }

  /** The plan with the columns added, in a new projection wherever one reads another. */
  static LogicalPlan compute(List<Alias> aliases, LogicalPlan plan) {
    Map<ExprId, Alias> layer = new LinkedHashMap<>();
    for (Alias alias : aliases) {
      if (idsReadBy(alias).anyMatch(layer::containsKey)) {
        plan = widen(plan, layer.values());
        layer.clear();
      }
      layer.put(alias.exprId(), alias);
    }
    return layer.isEmpty() ? plan : widen(plan, layer.values());
  }

  /** The plan with just these of its columns. */
  static LogicalPlan keep(scala.collection.Iterable<Attribute> columns, LogicalPlan plan) {
    return new Project(Scala.seq(Scala.<NamedExpression>list(columns)), plan);
  }

  private static LogicalPlan widen(LogicalPlan plan, Collection<Alias> aliases) {
    List<NamedExpression> columns = new ArrayList<>(Scala.list(plan.output()));
    columns.addAll(aliases);
    return new Project(Scala.seq(columns), plan);
  }
}
