package dev.bellows.write;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Empty2Null;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Month;
import org.apache.spark.sql.catalyst.expressions.Quarter;
import org.apache.spark.sql.catalyst.expressions.TruncInstant;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.catalyst.plans.QueryPlan;

/** The partition columns of a write, as expressions over what an operator further down reads. */
record Keys(List<Expression> values) {
  /** Inlining doubles an expression at each step of a chain such as {@code x + x}. */
  private static final int MAX_NODES = 500;

  /** Empty if they grow too large. Of a union it follows the first branch only. */
  static <P extends QueryPlan<P>> Optional<Keys> tracedThrough(P plan, List<Attribute> keys) {
    List<Expression> values = List.copyOf(keys);
    for (P operator : Trees.nodes(plan).toList()) {
      Map<ExprId, Expression> defined = new HashMap<>();
      for (Expression column : Scala.<Expression>list(operator.expressions())) {
        if (column instanceof Alias alias) {
          defined.put(alias.exprId(), alias.child());
        }
      }
      values = values.stream().map(value -> inlined(value, defined)).toList();
      if (values.stream().flatMap(Trees::nodes).count() > MAX_NODES) {
        return Optional.empty();
      }
    }
    return Optional.of(new Keys(values));
  }

  List<Attribute> columns() {
    return values.stream()
        .flatMap(value -> Trees.nodesOf(Attribute.class, value))
        .distinct()
        .toList();
  }

  boolean areComputedFrom(QueryPlan<?> operator) {
    return columns().stream().allMatch(operator.outputSet()::contains);
  }

  boolean areConstant() {
    return values.stream().allMatch(value -> value.deterministic() && value.references().isEmpty());
  }

  /** Whether neighbouring values of the columns give one key, as the days of a month do. */
  boolean keepRuns() {
    return values.stream()
        .flatMap(Trees::nodes)
        .allMatch(
            node ->
                node.children().isEmpty()
                    || node instanceof Empty2Null
                    || node instanceof Cast
                    || node instanceof Year
                    || node instanceof Quarter
                    || node instanceof Month
                    || node instanceof TruncInstant);
  }

  private static Expression inlined(Expression value, Map<ExprId, Expression> defined) {
    return value instanceof Attribute column
        ? defined.getOrDefault(column.exprId(), value)
        : value.mapChildren(child -> inlined(child, defined));
  }
}
