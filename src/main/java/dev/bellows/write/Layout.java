package dev.bellows.write;

import dev.bellows.catalyst.Trees;
import java.util.Comparator;
import org.apache.spark.rdd.CoalescedRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.execution.ExternalRDD;
import org.apache.spark.sql.execution.LogicalRDD;

/** What the user has said about the rows of each file, from the least to the most. */
enum Layout {
  FREE,
  /** One order runs through all tasks, so neighbours can be joined and a file can be cut. */
  SORTED,
  /** Each file is sorted by itself, so it can only be cut. */
  SORTED_WITHIN,
  /** The number of files or their rows were chosen. */
  FIXED;

  /** From the analyzed plan, in which a cache is still the query that filled it. */
  static Layout of(LogicalPlan analyzed) {
    return Trees.nodes(analyzed).map(Layout::askedBy).max(Comparator.naturalOrder()).orElse(FREE);
  }

  private static Layout askedBy(LogicalPlan operator) {
    if (operator instanceof RepartitionOperation
        || operator instanceof RebalancePartitions
        || operator instanceof GlobalLimit
        || operator instanceof Offset
        || (operator instanceof LogicalRDD rows && mayBeArranged(rows.rdd()))
        || (operator instanceof ExternalRDD<?> objects && mayBeArranged(objects.rdd()))) {
      return FIXED;
    }
    if (operator instanceof Sort sort) {
      return sort.global() ? SORTED : SORTED_WITHIN;
    }
    return operator instanceof LogicalRDD rows && rows.outputOrdering().nonEmpty()
        ? SORTED_WITHIN
        : FREE;
  }

  /** An RDD does not say who asked for its shuffle, and a checkpoint forgets how it was made. */
  private static boolean mayBeArranged(RDD<?> rows) {
    return Lineage.readsShuffle(rows)
        || Lineage.ofStage(rows)
            .anyMatch(step -> step instanceof CoalescedRDD || step.checkpointData().isDefined());
  }
}
