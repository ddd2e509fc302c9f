package dev.bellows.catalyst;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;

/** Read-only walks over plans and expressions. None recurses, so no tree is too deep for them. */
public final class Trees {
  private Trees() {}

  /** Every node, parents before their children. */
  public static <T extends TreeNode<T>> Stream<T> nodes(T root) {
    return nodes(root, node -> true);
  }

  /** Every node that can be reached through nodes that pass {@code enter}. */
  public static <T extends TreeNode<T>> Stream<T> nodes(T root, Predicate<T> enter) {
    List<T> found = new ArrayList<>();
    Deque<T> waiting = new ArrayDeque<>(List.of(root));
    while (!waiting.isEmpty()) {
      T node = waiting.remove();
      if (enter.test(node)) {
        found.add(node);
        for (var children = node.children().iterator(); children.hasNext(); ) {
          waiting.add(children.next());
        }
      }
    }
    return found.stream();
  }

  public static <T extends TreeNode<T>, N> Stream<N> nodesOf(Class<N> type, T root) {
    return nodes(root).filter(type::isInstance).map(type::cast);
  }

  public static <T extends TreeNode<T>> Stream<T> leaves(T root) {
    return nodes(root).filter(node -> node.children().isEmpty());
  }

  /** Every operator of a query and of its subqueries. */
  public static Stream<LogicalPlan> withSubqueries(LogicalPlan query) {
    return Stream.concat(Stream.of(query), Scala.stream(query.subqueriesAll()))
        .flatMap(Trees::nodes);
  }

  /** Every expression and sub-expression of one operator. */
  public static Stream<Expression> expressions(QueryPlan<?> operator) {
    return Scala.stream(operator.expressions()).flatMap(Trees::nodes);
  }
}
