package dev.bellows.catalyst;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.collection.immutable.Seq;

/**
 * What a Scala case class would generate for a logical node. A subclass needs a public constructor
 * that takes its {@link #arguments}.
 */
public abstract class LogicalNode extends LogicalPlan implements Serializable {
  private static final long serialVersionUID = 1;

  protected abstract List<Object> arguments();

  protected abstract List<LogicalPlan> inputs();

  protected abstract LogicalPlan withInputs(List<LogicalPlan> inputs);

  @Override
  public final Seq<LogicalPlan> children() {
    return Scala.seq(inputs());
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.12.
  public final LogicalPlan withNewChildrenInternal(
      scala.collection.IndexedSeq<LogicalPlan> children) {
    return withInputs(Scala.list(children));
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.13.
  public final LogicalPlan withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<LogicalPlan> children) {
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
    return other instanceof LogicalNode node
        && canEqual(node)
        && arguments().equals(node.arguments());
  }

  @Override
  public final int hashCode() {
    return arguments().hashCode();
  }
}
