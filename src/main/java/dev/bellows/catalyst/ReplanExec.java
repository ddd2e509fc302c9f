package dev.bellows.catalyst;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.physical.IdentityBroadcastMode$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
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

  /** On a logical join: its requests to plan again, by the query's latest stage at the time. */
  private static final Tag<Map<Integer, AtomicBoolean>> GRANTED = new Tag<>("replans");

  /** Equal to no other, which keeps Spark from reusing an earlier stage that is done already. */
  private final AtomicBoolean ran;

  public ReplanExec(AtomicBoolean ran) {
    this.ran = ran;
  }

  /**
   * Empty if planning again has brought no new stage. An exchange that Spark replaces by a finished
   * stage stays unstarted in every new plan, so the wait for it would never end.
   */
  static Optional<SparkPlan> stageFor(LogicalPlan owner, SparkPlan root) {
    Map<Integer, AtomicBoolean> granted = GRANTED.of(owner).orElseGet(ConcurrentHashMap::new);
    GRANTED.set(owner, granted);
    int latest =
        Trees.nodesOf(QueryStageExec.class, root).mapToInt(QueryStageExec::id).max().orElse(-1);
    AtomicBoolean ran = granted.computeIfAbsent(latest, stage -> new AtomicBoolean());
    if (ran.get()) {
      return Optional.empty();
    }
    SparkPlan content = new ReplanExec(ran);

    SparkPlan stage = new BroadcastExchangeExec(IdentityBroadcastMode$.MODULE$, content);
    // Comet hands the join's link down to every node that has none. Spark would then take this
    // stage for the join, and never plan the join again.
    stage.setLogicalLink(SparkLine.localRelation(List.of(), List.of()));
    return Optional.of(stage);
  }

  @Override
  protected List<Object> arguments() {
    return List.of(ran);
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
    ran.set(true);
    return new Tuple2<>(0L, Scala.<InternalRow>seq(List.of()).iterator());
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return sparkContext().emptyRDD(ClassTag$.MODULE$.apply(InternalRow.class));
  }
}
