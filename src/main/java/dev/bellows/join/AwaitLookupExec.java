package dev.bellows.join;

import dev.bellows.catalyst.PhysicalNode;
import dev.bellows.catalyst.Scala;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.Seq;

/**
 * Passes on the rows of its first child. Adaptive execution starts a stage only when every stage
 * beneath it is done, so the second child holds back the shuffle above this node.
 */
public final class AwaitLookupExec extends PhysicalNode {
  private static final long serialVersionUID = 1;

  private final SparkPlan rows;
  private final SparkPlan lookup;
  private final Handover handover;

  public AwaitLookupExec(SparkPlan rows, SparkPlan lookup, Handover handover) {
    this.rows = rows;
    this.lookup = lookup;
    this.handover = handover;
  }

  boolean serves(Handover other) {
    return handover.equals(other);
  }

  @Override
  protected List<Object> arguments() {
    return List.of(rows, lookup, handover);
  }

  @Override
  protected List<SparkPlan> inputs() {
    return List.of(rows, lookup);
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> inputs) {
    handover.follow(inputs.get(1));
    return new AwaitLookupExec(inputs.get(0), inputs.get(1), handover);
  }

  /** Equal to no other plan: a shuffle that Spark reused in place of ours would drop the lookup. */
  @Override
  public SparkPlan doCanonicalize() {
    SparkPlan canonical = lookup.canonicalized();
    return new AwaitLookupExec(rows.canonicalized(), canonical, new Handover(canonical));
  }

  @Override
  public scala.collection.Iterator<Object> stringArgs() {
    return Scala.<Object>seq(List.of()).iterator();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(Scala.list(rows.output()));
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return rows.execute();
  }

  /** Takes the node out of a stage that is about to run, whatever the switches say by then. */
  public static final class Remove extends Rule<SparkPlan> {
    @Override
    public SparkPlan apply(SparkPlan stage) {
      return stage.transformUp(
          Scala.everywhere(node -> node instanceof AwaitLookupExec await ? await.rows : node));
    }
  }
}
