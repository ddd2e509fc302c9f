package dev.bellows.catalyst;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import scala.collection.immutable.Seq;

/**
 * What a Scala case class would generate for an expression of one child. A subclass needs a public
 * constructor that takes its {@link #arguments}.
 */
public abstract class ExpressionNode extends Expression implements Serializable {
  private static final long serialVersionUID = 1;

  private final Expression child;

  protected ExpressionNode(Expression child) {
    this.child = child;
  }

  protected abstract List<Object> arguments();

  protected abstract Expression withChild(Expression child);

  public final Expression child() {
    return child;
  }

  @Override
  public final Seq<Expression> children() {
    return Scala.seqOf(child);
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.12.
  public final Expression withNewChildrenInternal(
      scala.collection.IndexedSeq<Expression> children) {
    return withChild(children.head());
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.13.
  public final Expression withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<Expression> children) {
    return withChild(children.head());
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
    return other instanceof ExpressionNode node
        && canEqual(node)
        && arguments().equals(node.arguments());
  }

  @Override
  public final int hashCode() {
    return arguments().hashCode();
  }
}
