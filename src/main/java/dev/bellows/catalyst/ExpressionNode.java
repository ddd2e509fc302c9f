package dev.bellows.catalyst;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.FalseLiteral$;
import scala.collection.immutable.Seq;

/**
 * What a Scala case class would generate for an expression. A subclass needs a public constructor
 * that takes its {@link #arguments}.
 */
public abstract class ExpressionNode extends Expression implements Serializable {
  private static final long serialVersionUID = 1;

  protected abstract List<Object> arguments();

  protected abstract List<Expression> inputs();

  protected abstract Expression withInputs(List<Expression> inputs);

  /** Generated code that declares the result's value, which is never null. */
  protected static ExprCode computedBy(String java, ExprCode result) {
    Block code = new CodeBlock(Scala.seqOf(java), Scala.seq(List.of()));
    return new ExprCode(code, FalseLiteral$.MODULE$, result.value());
  }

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
    return other instanceof ExpressionNode node
        && canEqual(node)
        && arguments().equals(node.arguments());
  }

  @Override
  public final int hashCode() {
    return arguments().hashCode();
  }
}
