package dev.bellows.catalyst;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.AttributeSet$;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.optimizer.PushPredicateThroughJoin$;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;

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

  public static AttributeSet references(List<? extends Expression> values) {
    return AttributeSet$.MODULE$.apply(Scala.<Expression>seq(values));
  }

  public static Alias named(Expression value, String name) {
    return new Alias(
        value,
        name,
        NamedExpression.newExprId(),
        Scala.seq(List.of()),
        scala.Option.empty(),
        Scala.seq(List.of()));
  }

  public static AttributeReference column(String name, DataType type, boolean nullable) {
    return new AttributeReference(
        name, type, nullable, Metadata.empty(), NamedExpression.newExprId(), Scala.seq(List.of()));
  }

  /** The value, ready to be evaluated on rows of these columns. */
  public static Expression bound(Expression value, List<Attribute> columns) {
    return substituted(
        value,
        IntStream.range(0, columns.size())
            .boxed()
            .collect(
                toMap(
                    i -> columns.get(i).exprId(),
                    i -> new BoundReference(i, columns.get(i).dataType(), true),
                    (first, again) -> first)));
  }

  /** The value with each alias among the columns replaced by what it stands for. */
  public static Expression inlined(
      Expression value, scala.collection.Iterable<NamedExpression> columns) {
    Map<ExprId, Expression> definitions = new HashMap<>();
    for (NamedExpression column : Scala.<NamedExpression>list(columns)) {
      if (column instanceof Alias alias) {
        definitions.put(alias.exprId(), alias.child());
      }
    }
    return substituted(value, definitions);
  }

  public static Expression substituted(Expression value, Map<ExprId, Expression> definitions) {
    return value.transformUp(
        Scala.everywhere(
            node ->
                node instanceof Attribute column
                    ? definitions.getOrDefault(column.exprId(), node)
                    : node));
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
