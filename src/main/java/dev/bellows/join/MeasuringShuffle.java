package dev.bellows.join;

import dev.bellows.catalyst.Copies;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.physical.ClusteredDistribution;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import org.apache.spark.sql.execution.joins.SortMergeJoinExec;

/**
 * Adds a shuffle to a lookup that needs none for its join but cannot be sized without one, such as
 * a lookup that is itself a join on the same key.
 */
final class MeasuringShuffle {
  /** Its position in a shuffle's constructor. */
  private static final int PARTITIONING = 0;

  private MeasuringShuffle() {}

  /** The join as it is, if the lookup can be sized or its inputs are over {@code limit} already. */
  static SparkPlan addedTo(SparkPlan join, Side side, long limit) {
    SparkPlan lookup = Links.unsorted(side.of(join));
    SparkPlan largeShuffle = Links.unstartedShuffle(side.other().of(join)).orElse(null);
    if (!(join instanceof SortMergeJoinExec merge)
        || merge.isSkewJoin()
        || largeShuffle == null
        || !needsMeasuring(lookup, limit)) {
      return join;
    }
    Partitioning partitioning =
        largeShuffle
            .outputPartitioning()
            .createShuffleSpec(clusteringOf(side.other(), join))
            .createPartitioning(clusteringOf(side, join).clustering());
    SparkPlan shuffle =
        Copies.with(largeShuffle, PARTITIONING, partitioning).withNewChildren(Scala.seqOf(lookup));
    return side.replacedIn(
        join, new SortExec(join.requiredChildOrdering().apply(side.index()), false, shuffle, 0));
  }

  private static boolean needsMeasuring(SparkPlan lookup, long limit) {
    return growsAfterShuffle(lookup)
        ? finishedBytes(lookup) <= limit
        : !isShuffle(lookup)
            && Links.plan(lookup).filter(MeasuringShuffle::filtersGroups).isPresent();
  }

  /** As {@code HAVING} does, which may leave a handful of however many groups. */
  static boolean filtersGroups(LogicalPlan side) {
    LogicalPlan top = side instanceof Project project ? project.child() : side;
    return top instanceof Filter filter
        && Inputs.planBehind(filter.child()).orElse(filter.child()) instanceof Aggregate
        && !Expressions.conjuncts(filter.condition()).stream()
            .allMatch(IsNotNull.class::isInstance);
  }

  /** A side without any shuffle is bucketed, which is the user's choice. */
  private static boolean growsAfterShuffle(SparkPlan lookup) {
    return !isShuffle(MeasuredSide.boundOf(lookup))
        && Trees.nodes(lookup).anyMatch(MeasuringShuffle::isShuffle);
  }

  private static boolean isShuffle(QueryPlan<?> node) {
    return node instanceof ShuffleExchangeLike || node instanceof ShuffleQueryStageExec;
  }

  private static long finishedBytes(SparkPlan lookup) {
    return Trees.nodesOf(ShuffleQueryStageExec.class, lookup)
        .filter(ShuffleQueryStageExec::isMaterialized)
        .mapToLong(stage -> stage.getRuntimeStatistics().sizeInBytes().toLong())
        .sum();
  }

  private static ClusteredDistribution clusteringOf(Side side, SparkPlan join) {
    return (ClusteredDistribution) join.requiredChildDistribution().apply(side.index());
  }
}
