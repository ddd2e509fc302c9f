package dev.bellows.join;

import dev.bellows.catalyst.PhysicalNode;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.ShuffledJoin;
import scala.collection.immutable.Seq;

/**
 * Stands in for a shuffle join while its lookup runs beneath the large side's shuffle.
 *
 * <pre>
 * Join(Shuffle(large), lookup)  =>  PendingJoin(Shuffle(AwaitLookup(large, lookup)))
 * </pre>
 *
 * The lookup is moved and not copied, so it runs once and can fail only once. Spark normally plans
 * again when it is done, and this node is gone. If Spark keeps the old plan, the node turns back
 * into the join as the large side's shuffle starts.
 */
public final class PendingJoinExec extends PhysicalNode {
  private static final long serialVersionUID = 1;

  private final SparkPlan shuffle;
  private final SparkPlan join;
  private final Side lookup;
  private final Handover handover;

  public PendingJoinExec(SparkPlan shuffle, SparkPlan join, Side lookup, Handover handover) {
    this.shuffle = shuffle;
    this.join = join;
    this.lookup = lookup;
    this.handover = handover;
  }

  /**
   * The join as it is, unless its large side has a shuffle to start and its lookup a stage left.
   */
  static SparkPlan holding(SparkPlan join, Side lookup) {
    SparkPlan shuffle = Stages.unstartedShuffle(lookup.other().of(join)).orElse(null);
    if (!(join instanceof ShuffledJoin) || shuffle == null || !Stages.areLeftIn(lookup.of(join))) {
      return join;
    }
    Handover handover = new Handover(Stages.unsorted(lookup.of(join)));
    SparkPlan await = new AwaitLookupExec(shuffle.children().head(), handover.lookup(), handover);
    SparkPlan pending =
        new PendingJoinExec(shuffle.withNewChildren(Scala.seqOf(await)), join, lookup, handover);
    pending.copyTagsFrom(join);
    return pending;
  }

  @Override
  protected List<Object> arguments() {
    return List.of(shuffle, join, lookup, handover);
  }

  @Override
  protected List<SparkPlan> inputs() {
    return List.of(shuffle);
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> inputs) {
    SparkPlan large = inputs.get(0);
    return Trees.nodesOf(AwaitLookupExec.class, large).anyMatch(await -> await.serves(handover))
        ? new PendingJoinExec(large, join, lookup, handover)
        : reading(reading(join, lookup.other(), large), lookup, handover.lookup());
  }

  private static SparkPlan reading(SparkPlan join, Side side, SparkPlan input) {
    SparkPlan old = side.of(join);
    return side.replacedIn(
        join, Stages.isSort(old) ? old.withNewChildren(Scala.seqOf(input)) : input);
  }

  @Override
  public SparkPlan doCanonicalize() {
    return join.canonicalized();
  }

  @Override
  public scala.collection.Iterator<Object> stringArgs() {
    return Scala.<Object>seqOf(join).iterator();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(Scala.list(join.output()));
  }

  @Override
  public Partitioning outputPartitioning() {
    return join.outputPartitioning();
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return Scala.seq(Scala.list(join.outputOrdering()));
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return join.execute();
  }
}
