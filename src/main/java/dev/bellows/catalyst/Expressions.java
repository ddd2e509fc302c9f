package dev.bellows.catalyst;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.optimizer.PushPredicateThroughJoin$;
import org.apache.spark.sql.types.DataType;

/** Takes expressions apart and builds them. */
public final class Expressions {
  private Expressions() {}

  public static List<Expression> conjuncts(Expression predicate) {
    return Scala.list(PushPredicateThroughJoin$.MODULE$.splitConjunctivePredicates(predicate));
  }

  public static Expression and(List<Expression> conjuncts) {
    return conjuncts.stream().reduce(And::new).orElseThrow();
  }

  public static Expression cast(Expression value, DataType type) {
    return value.dataType().equals(type) ? value : new Cast(value, type, scala.Option.empty());
  }

  /** The columns that the expressions read, for reports: names only, so never a value. */
  public static String columnNames(Collection<? extends Expression> expressions) {
    return expressions.stream()
        .flatMap(expression -> Trees.nodesOf(Attribute.class, (Expression) expression))
        .map(Attribute::name)
        .distinct()
        .collect(joining(", "));
  }
}
