package dev.bellows.catalyst;

import java.util.List;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import scala.collection.immutable.Seq;

/**
 * Passes on the rows of its first child. Adaptive execution starts a stage only when every stage
 * beneath it is done, so the second child holds back the exchange above this node until Spark plans
 * again. A rule that wants a longer wait asks again then. If Spark keeps its plan, the wait is
 * over.
 */
public final class AwaitExec extends PhysicalNode {
  private static final long serialVersionUID = 1;

  /** The join on whose behalf a node waits. */
  private static final Tag<LogicalPlan> OWNER = new Tag<>("waitingJoin");

  private final SparkPlan rows;
  private final SparkPlan awaited;

  public AwaitExec(SparkPlan rows, SparkPlan awaited) {
    this.rows = rows;
    this.awaited = awaited;
  }

  /**
   * An exchange on one side of a join, held back until {@code other}, a part of the other side that
   * has stages left, has made progress. No wait goes both ways, so some stage can always start.
   */
  public static SparkPlan holding(
      SparkPlan exchange, SparkPlan other, SparkPlan join, SparkPlan root) {
    SparkPlan rows = exchange.children().head();
    LogicalPlan owner = join.logicalLink().get();
    if (rows instanceof AwaitExec
        || Trees.nodes(other).anyMatch(node -> OWNER.of(node).orElse(null) == owner)) {
      return exchange;
    }
    return runningStageIn(other)
        .or(() -> ReplanExec.stageFor(owner, root))
        .map(
            awaited ->
                exchange.withNewChildren(
                    Scala.seqOf(OWNER.set(new AwaitExec(rows, awaited), owner))))
        .orElse(exchange);
  }

  private static Optional<SparkPlan> runningStageIn(SparkPlan plan) {
    return Trees.nodes(plan)
        .filter(node -> node instanceof QueryStageExec stage && !stage.isMaterialized())
        .findFirst();
  }

  @Override
  protected List<Object> arguments() {
    return List.of(rows, awaited);
  }

  @Override
  protected List<SparkPlan> inputs() {
    return List.of(rows, awaited);
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> inputs) {
    return new AwaitExec(inputs.get(0), inputs.get(1));
  }

  /** Waiting changes no row, so the exchange can still be shared. */
  @Override
  public SparkPlan doCanonicalize() {
    return rows.canonicalized();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(Scala.list(rows.output()));
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return rows.execute();
  }

  /**
   * Puts a running stage in the place of each {@link ReplanExec}. The awaited side may itself be
   * held back, and Spark would then plan again and again until that stage ends.
   */
  public static final class AwaitRunningStage extends Rule<SparkPlan> {
    @Override
    public SparkPlan apply(SparkPlan plan) {
      SparkPlan running = runningStageIn(plan).orElse(null);
      if (running == null) {
        return plan;
      }
      return plan.transformUp(
          Scala.everywhere(
              node ->
                  node instanceof AwaitExec await && !(await.awaited instanceof QueryStageExec)
                      ? new AwaitExec(await.rows, running)
                      : node));
    }
  }

  /** Takes the node out of a stage that is about to run, whatever the switches say by then. */
  public static final class Remove extends Rule<SparkPlan> {
    @Override
    public SparkPlan apply(SparkPlan stage) {
      return stage.transformUp(
          Scala.everywhere(node -> node instanceof AwaitExec await ? await.rows : node));
    }
  }
}
