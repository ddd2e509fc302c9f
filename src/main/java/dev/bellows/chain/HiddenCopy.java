package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.DataType;
import scala.collection.immutable.Seq;

/** The value of its child, in a form that Spark does not know to be the same. */
public final class HiddenCopy extends Expression implements Serializable {
  private static final long serialVersionUID = 1;

  private final Expression child;

  public HiddenCopy(Expression child) {
    this.child = child;
  }

  @Override
  public DataType dataType() {
    return child.dataType();
  }

  @Override
  public boolean nullable() {
    return child.nullable();
  }

  @Override
  public boolean foldable() {
    return child.foldable();
  }

  @Override
  public Object eval(InternalRow row) {
    return child.eval(row);
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode result) {
    return child.genCode(context);
  }

  @Override
  public Seq<Expression> children() {
    return Scala.seqOf(child);
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.12.
  public Expression withNewChildrenInternal(scala.collection.IndexedSeq<Expression> children) {
    return new HiddenCopy(children.head());
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.13.
  public Expression withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<Expression> children) {
    return new HiddenCopy(children.head());
  }

  @Override
  public int productArity() {
    return 1;
  }

  @Override
  public Object productElement(int index) {
    return child;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof HiddenCopy;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof HiddenCopy copy && child.equals(copy.child);
  }

  @Override
  public int hashCode() {
    return child.hashCode() + 1;
  }

  /** Takes the wrappers off before filters are given to scans, whatever the switches say. */
  public static final class Reveal extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      return Trees.nodes(plan).flatMap(Trees::expressions).anyMatch(HiddenCopy.class::isInstance)
          ? plan.transformAllExpressions(Scala.everywhere(Reveal::unwrap))
          : plan;
    }

    private static Expression unwrap(Expression node) {
      return node instanceof HiddenCopy copy ? unwrap(copy.child) : node;
    }
  }
}
