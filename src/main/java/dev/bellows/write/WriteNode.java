package dev.bellows.write;

import dev.bellows.catalyst.PhysicalNode;
import dev.bellows.catalyst.Scala;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.Seq;

/** An operator in the last stage of a write, with the columns of its one child. */
abstract class WriteNode extends PhysicalNode {
  private static final long serialVersionUID = 1;

  final SparkPlan child;

  WriteNode(SparkPlan child) {
    this.child = child;
  }

  @Override
  protected final List<SparkPlan> inputs() {
    return List.of(child);
  }

  @Override
  public final Seq<Attribute> output() {
    return Scala.seq(Scala.list(child.output()));
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return child.execute();
  }

  @Override
  public final String simpleString(int maxFields) {
    return nodeName();
  }
}
