package dev.bellows.aggregate;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Span;
import dev.bellows.catalyst.TableSample;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.IntegralType;

/**
 * Bounds the groups that some columns can make, by the rows and ranges in their tables' footers.
 */
final class GroupCount {
  private GroupCount() {}

  /** Infinite where nothing is known. */
  static double atMost(AttributeSet keys, LogicalPlan rows) {
    if (keys.isEmpty()) {
      return 1;
    }
    if (rows instanceof Project project) {
      List<Expression> values =
          Scala.stream(project.projectList())
              .filter(keys::contains)
              .map(Expression.class::cast)
              .toList();
      return atMost(Expressions.references(values), project.child());
    }
    if (rows instanceof Filter || rows instanceof Join) {
      return Scala.stream(rows.children())
          .mapToDouble(input -> atMost(keys.intersect(input.outputSet()), input))
          .reduce(1, (first, second) -> first * second);
    }
    List<String> names = Scala.stream(keys.toSeq()).map(Attribute::name).toList();
    boolean allCountable = Scala.stream(keys.toSeq()).allMatch(GroupCount::isCountable);
    return TableSample.ofSpreadFiles(rows, allCountable ? names : List.of())
        .map(table -> Math.min(table.rows(), combinations(names, table)))
        .orElse(Double.POSITIVE_INFINITY);
  }

  private static double combinations(List<String> columns, TableSample table) {
    return columns.stream()
        .mapToDouble(
            column -> table.span(column).map(Span::length).orElse(Double.POSITIVE_INFINITY))
        .reduce(1, (first, second) -> first * second);
  }

  private static boolean isCountable(Attribute column) {
    return column.dataType() instanceof IntegralType || column.dataType() instanceof DateType;
  }
}
