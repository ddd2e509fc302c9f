package dev.bellows.chain;

import dev.bellows.catalyst.ExpressionNode;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.DataType;

/** The value of its child, in a form that Spark does not know to be the same. */
public final class HiddenCopy extends ExpressionNode {
  private static final long serialVersionUID = 1;

  private final Expression child;

  public HiddenCopy(Expression child) {
    this.child = child;
  }

  @Override
  protected List<Object> arguments() {
    return List.of(child);
  }

  @Override
  protected List<Expression> inputs() {
    return List.of(child);
  }

  @Override
  protected Expression withInputs(List<Expression> inputs) {
    return new HiddenCopy(inputs.get(0));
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
