package dev.bellows.write;

import static java.util.stream.Collectors.partitioningBy;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Trees;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;

/** A leaf of a query with the filter on it, split into what picks folders and what picks rows. */
record Source(LogicalPlan leaf, List<Expression> onFolders, List<Expression> onRows) {
  static Optional<Source> at(LogicalPlan operator) {
    if (operator instanceof Filter filter && filter.child().children().isEmpty()) {
      Map<Boolean, List<Expression>> picksFolders =
          Expressions.conjuncts(filter.condition()).stream()
              .collect(partitioningBy(conjunct -> picksFolders(conjunct, filter.child())));
      return Optional.of(
          new Source(
              filter.child(),
              picksFolders.getOrDefault(true, List.of()),
              picksFolders.getOrDefault(false, List.of())));
    }
    return operator.children().isEmpty()
        ? Optional.of(new Source(operator, List.of(), List.of()))
        : Optional.empty();
  }

  /** The limit comes before the filter on rows, so that a strict one does not prolong the read. */
  LogicalPlan firstRowsOfEachTask(int rows) {
    Literal limit = new Literal(rows, DataTypes.IntegerType);
    return filtered(new LocalLimit(limit, filtered(leaf, onFolders)), onRows);
  }

  private static LogicalPlan filtered(LogicalPlan plan, List<Expression> conjuncts) {
    return conjuncts.isEmpty() ? plan : new Filter(Expressions.and(conjuncts), plan);
  }

  private static boolean picksFolders(Expression conjunct, LogicalPlan leaf) {
    List<String> folders =
        Inputs.files(leaf)
            .map(files -> List.of(files.partitionSchema().fieldNames()))
            .orElse(List.of());
    return Trees.nodesOf(Attribute.class, conjunct)
        .map(Attribute::name)
        .allMatch(folders::contains);
  }
}
