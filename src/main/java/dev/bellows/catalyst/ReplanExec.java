package dev.bellows.catalyst;

import java.util.List;
import java.util.UUID;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.physical.IdentityBroadcastMode$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import scala.Tuple2;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag$;

/**
 * The content of a stage that is done at once and runs no job, to make Spark plan again. It stands
 * in for a stage that has not started: a copy of that stage would report its failure a second time.
 */
public final class ReplanExec extends PhysicalNode {
  private static final long serialVersionUID = 1;

  /** Keeps Spark from reusing an earlier one, which would be done already. */
  private final UUID identity;

  public ReplanExec(UUID identity) {
    this.identity = identity;
  }

  static SparkPlan stage() {
    SparkPlan content = new ReplanExec(UUID.randomUUID());
    content.setLogicalLink(SparkLine.localRelation(List.of(), List.of()));
    return new BroadcastExchangeExec(IdentityBroadcastMode$.MODULE$, content);
  }

  @Override
  protected List<Object> arguments() {
    return List.of(identity);
  }

  @Override
  protected List<SparkPlan> inputs() {
    return List.of();
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> inputs) {
    return this;
  }

  @Override
  public String simpleString(int maxFields) {
    return nodeName();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(List.of());
  }

  @Override
  public Tuple2<Object, scala.collection.Iterator<InternalRow>> executeCollectIterator() {
    return new Tuple2<>(0L, Scala.<InternalRow>seq(List.of()).iterator());
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return sparkContext().emptyRDD(ClassTag$.MODULE$.apply(InternalRow.class));
  }
}
