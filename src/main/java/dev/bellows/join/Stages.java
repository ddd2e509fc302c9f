package dev.bellows.join;

import dev.bellows.catalyst.AwaitExec;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.joins.ShuffledJoin;

/** How far adaptive execution has come with a side of a join. */
final class Stages {
  private Stages() {}

  /** The join with its large side's shuffle, if it has one to start, waiting for the lookup. */
  static SparkPlan heldFor(SparkPlan join, Side lookup, SparkPlan root) {
    SparkPlan large = lookup.other().of(join);
    SparkPlan shuffle = Links.unstartedShuffle(large).orElse(null);
    if (!(join instanceof ShuffledJoin) || shuffle == null || !areLeftIn(lookup.of(join))) {
      return join;
    }
    SparkPlan held = AwaitExec.holding(shuffle, lookup.of(join), join, root);

    return lookup
        .other()
        .replacedIn(
            join, Links.isAddedSort(large) ? large.withNewChildren(Scala.seqOf(held)) : held);
  }

  static boolean areRunningIn(LogicalPlan side) {
    return Trees.nodesOf(LogicalQueryStage.class, side)
        .anyMatch(started -> areLeftIn(started.physicalPlan()));
  }

  static boolean areLeftIn(SparkPlan side) {
    return Trees.nodes(side)
        .anyMatch(
            node ->
                node instanceof Exchange
                    || (node instanceof QueryStageExec stage && !stage.isMaterialized()));
  }

  /** The shuffle that Spark added to a side for its join, once it has started. */
  static Optional<ShuffleQueryStageExec> startedShuffle(LogicalPlan side) {
    return side instanceof LogicalQueryStage started
            && started.physicalPlan() instanceof ShuffleQueryStageExec stage
            && Links.isAddedBySpark(stage.shuffle())
        ? Optional.of(stage)
        : Optional.empty();
  }

  static boolean isBroadcast(LogicalPlan side) {
    return side instanceof LogicalQueryStage started
        && started.physicalPlan() instanceof BroadcastQueryStageExec;
  }

  /** The operators above a node that run in the same tasks, nearest first. */
  static List<SparkPlan> restOfStage(Context<SparkPlan> context) {
    return context.ancestors().stream().takeWhile(node -> !(node instanceof Exchange)).toList();
  }
}
