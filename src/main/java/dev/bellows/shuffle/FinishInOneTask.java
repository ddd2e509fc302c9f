package dev.bellows.shuffle;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.execution.CoalesceExec;
import org.apache.spark.sql.execution.ExpandExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.GenerateExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.window.WindowExec;
import org.apache.spark.sql.execution.window.WindowGroupLimitExec;

/**
 * Runs the last sorts, windows and aggregates of a query in one task, once its finished stages have
 * left little. Each would have had a shuffle of its own, and a sort also a job to sample its input.
 *
 * <pre>
 * Sort(Shuffle(Aggregate(finished stage)))  =>  Sort(Coalesce(1, Aggregate(finished stage)))
 * </pre>
 *
 * Rows are unchanged, since only their partition is. It runs before Spark adds shuffles, which then
 * finds no need for them. It stops because the operator has its input in one partition.
 */
public final class FinishInOneTask extends Rewrite<SparkPlan, SparkPlan> {
  static final Reason ONE_TASK =
      new Reason("little is left, so the last steps run in one task and without a shuffle");

  /** As rows in memory. Compressed, it is about what Spark gives one task at the least. */
  private static final long MAX_BYTES = 4 * Bytes.MIB;

  public FinishInOneTask() {
    super(RuleName.FinishInOneTask, SparkPlan.class);
  }

  @Override
  protected Outcome<SparkPlan> rewrite(SparkPlan step, Context<SparkPlan> context) {
    if (!(step instanceof SortExec || step instanceof BaseAggregateExec || isWindow(step))
        || !context.ancestors().stream().allMatch(FinishInOneTask::leadsToResult)) {
      return skipped();
    }
    SparkPlan input = step.children().head();
    double bytes = mostBytes(input);
    if (bytes > MAX_BYTES
        || input.outputPartitioning().satisfies(step.requiredChildDistribution().head())
        || !PartitionMerging.isLeftToSpark(context.conf())
        || Links.plan(step).map(Inputs::knownBytes).orElse(0L) < context.settings().minBytes()) {
      return skipped();
    }
    String subject = "last steps";
    if (Trees.nodes(context.root()).anyMatch(RowPlacement::matters)) {
      return declined(Reason.PLACEMENT_MATTERS, subject);
    }
    if (Trees.nodes(context.root()).anyMatch(UserChecks::inOperator)) {
      return declined(Reason.USER_CHECK, subject);
    }
    return applied(
        () -> step.withNewChildren(Scala.seqOf(inOneTask(input))),
        ONE_TASK,
        subject,
        "their input has " + Bytes.text((long) bytes));
  }

  /** A native engine needs the two halves of an aggregate next to each other. */
  private static SparkPlan inOneTask(SparkPlan rows) {
    return rows instanceof BaseAggregateExec partial
            && partial.requiredChildDistributionExpressions().isEmpty()
        ? rows.withNewChildren(Scala.seqOf(inOneTask(rows.children().head())))
        : new CoalesceExec(1, rows);
  }

  /** A join's sides have to stay like their copies, and may meet any amount of rows. */
  private static boolean leadsToResult(SparkPlan above) {
    return above instanceof UnionExec
        || (above.children().size() == 1
            && !(above instanceof Exchange || above instanceof GenerateExec));
  }

  /**
   * Infinite unless all comes from finished shuffles of Spark's own, through steps that add little.
   */
  private static double mostBytes(SparkPlan rows) {
    if (rows instanceof ShuffleQueryStageExec stage
        && stage.isMaterialized()
        && Links.isAddedBySpark(stage.shuffle())) {
      return stage.getRuntimeStatistics().sizeInBytes().toDouble();
    }
    if (rows instanceof ExpandExec expand) {
      return mostBytes(expand.child()) * expand.projections().size();
    }
    boolean addsNoRows =
        rows instanceof ProjectExec
            || rows instanceof FilterExec
            || rows instanceof SortExec
            || isAggregate(rows)
            || rows instanceof UnionExec
            || isWindow(rows);
    return addsNoRows
        ? Scala.stream(rows.children()).mapToDouble(FinishInOneTask::mostBytes).sum()
        : Double.POSITIVE_INFINITY;
  }

  /** A native engine has by now replaced the aggregate above a started stage with its own. */
  private static boolean isAggregate(SparkPlan step) {
    return step instanceof BaseAggregateExec
        || (step.children().size() == 1
            && step.children().head() instanceof QueryStageExec
            && Links.plan(step).flatMap(Inputs::planBehind).orElse(null) instanceof Aggregate);
  }

  private static boolean isWindow(SparkPlan step) {
    return step instanceof WindowExec || step instanceof WindowGroupLimitExec;
  }
}
