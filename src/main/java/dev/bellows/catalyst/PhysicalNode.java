package dev.bellows.catalyst;

import java.util.List;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.Seq;

/**
 * What a Scala case class would generate for a physical node. A subclass needs a public constructor
 * that takes its {@link #arguments}.
 */
public abstract class PhysicalNode extends SparkPlan {
  private static final long serialVersionUID = 1;

  protected abstract List<Object> arguments();

  protected abstract List<SparkPlan> inputs();

  protected abstract SparkPlan withInputs(List<SparkPlan> inputs);

  @Override
  public final Seq<SparkPlan> children() {
    return Scala.seq(inputs());
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.12.
  public final SparkPlan withNewChildrenInternal(scala.collection.IndexedSeq<SparkPlan> children) {
    return withInputs(Scala.list(children));
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.13.
  public final SparkPlan withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<SparkPlan> children) {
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
    return other instanceof PhysicalNode node
        && canEqual(node)
        && arguments().equals(node.arguments());
  }

  @Override
  public final int hashCode() {
    return arguments().hashCode();
  }
}
