package dev.bellows.shuffle;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.exchange.EnsureRequirements;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/**
 * Gives the shuffles of a query that reads little fewer partitions than Spark's 200. Adaptive
 * execution merges partitions for their readers, but by then each writer has made a file for each.
 *
 * <pre>
 * Exchange hashpartitioning(k, 200)  =>  Exchange hashpartitioning(k, 12)
 * </pre>
 *
 * Rows are unchanged, since only their partition is. It stops because no shuffle then has the
 * default number.
 */
public final class FitShufflesToInput extends Rewrite<SparkPlan, SparkPlan> {
  static final Reason FEWER =
      new Reason("the query reads little, so its shuffles get fewer partitions");

  public FitShufflesToInput() {
    super(RuleName.FitShufflesToInput, SparkPlan.class);
  }

  @Override
  protected boolean rootOnly() {
    return true;
  }

  @Override
  protected Outcome<SparkPlan> rewrite(SparkPlan plan, Context<SparkPlan> context) {
    SQLConf conf = context.conf();
    PartitionBudget budget =
        Trees.nodes(plan)
            .filter(FitShufflesToInput::isAddedShuffle)
            .filter(
                node -> node.outputPartitioning().numPartitions() == conf.numShufflePartitions())
            .findFirst()
            .flatMap(shuffle -> Links.plan(plan))
            .flatMap(PartitionBudget::notedOn)
            .orElse(null);
    if (budget == null) {
      return skipped();
    }
    String evidence =
        "it reads at most %s; %s partitions in place of %s"
            .formatted(
                Bytes.text(budget.inputBytes()), budget.partitions(), conf.numShufflePartitions());
    return applied(() -> fitted(plan, budget.partitions(), conf), FEWER, "shuffles", evidence);
  }

  /**
   * Spark places the shuffles again. Changing only their numbers would keep those that it added to
   * bring a stage that has started back to 200 partitions.
   */
  private static SparkPlan fitted(SparkPlan plan, int partitions, SQLConf conf) {
    SparkPlan bare =
        plan.transformUp(
            Scala.everywhere(node -> isPlacedAgain(node) ? node.children().head() : node));
    SQLConf fewer = conf.clone();
    fewer.setConfString(SQLConf.SHUFFLE_PARTITIONS().key(), Integer.toString(partitions));
    return SQLConf.withExistingConf(
        fewer, () -> new EnsureRequirements(false, Option.empty()).apply(bare));
  }

  /**
   * Not what gathers all rows, nor the sort by which Spark then restores their order for a limit.
   */
  private static boolean isPlacedAgain(SparkPlan node) {
    return Links.isAddedSort(node)
        ? !gathersAllRows(node.children().head())
        : isAddedShuffle(node) && !gathersAllRows(node);
  }

  private static boolean gathersAllRows(SparkPlan node) {
    return (node instanceof Exchange || node instanceof QueryStageExec)
        && node.outputPartitioning().equals(SinglePartition$.MODULE$);
  }

  private static boolean isAddedShuffle(SparkPlan node) {
    return node instanceof ShuffleExchangeExec shuffle && Links.isAddedBySpark(shuffle);
  }
}
