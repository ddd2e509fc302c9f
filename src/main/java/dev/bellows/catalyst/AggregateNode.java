package dev.bellows.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import scala.collection.immutable.Seq;

/**
 * What a Scala case class would generate for an aggregate function, whose value must not depend on
 * the order of rows. A subclass needs a public constructor that takes its {@link #arguments}.
 */
public abstract class AggregateNode extends DeclarativeAggregate {
  private static final long serialVersionUID = 1;

  protected abstract List<Object> arguments();

  protected abstract List<Expression> inputs();

  protected abstract Expression withInputs(List<Expression> inputs);

  @Override
  public final Seq<Expression> children() {
    return Scala.seq(inputs());
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.12.
  public final Expression withNewChildrenInternal(
      scala.collection.IndexedSeq<Expression> children) {
    return withInputs(Scala.list(children));
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.13.
  public final Expression withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<Expression> children) {
    return withInputs(Scala.list(children));
  }

  @Override
  public final int productArity() {
    return arguments().size();
  }

  @Override
  public final Object productElement(int index) {
    return arguments().get(index);
  }

  @Override
  public final boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof AggregateNode node
        && canEqual(node)
        && arguments().equals(node.arguments());
  }

  @Override
  public final int hashCode() {
    return arguments().hashCode();
  }
}
