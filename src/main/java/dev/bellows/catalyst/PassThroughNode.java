package dev.bellows.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.Option;
import scala.collection.immutable.Seq;

/** A logical node with the rows of its one child. */
public abstract class PassThroughNode extends LogicalNode {
  private static final long serialVersionUID = 1;

  private final LogicalPlan child;

  protected PassThroughNode(LogicalPlan child) {
    this.child = child;
  }

  public final LogicalPlan child() {
    return child;
  }

  @Override
  protected final List<LogicalPlan> inputs() {
    return List.of(child);
  }

  @Override
  public final Seq<Attribute> output() {
    return Scala.seq(Scala.list(child.output()));
  }

  @Override
  public final Option<Object> maxRows() {
    return child.maxRows();
  }

  @Override
  public final String simpleString(int maxFields) {
    return nodeName();
  }
}
