package dev.bellows.shuffle;

import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Capacity;
import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Tag;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.internal.SQLConf;

/**
 * How many partitions are enough for every shuffle of one query. Its subqueries get the same
 * number, since Spark shares a stage with them only while their plans are alike.
 */
public record PartitionBudget(int partitions, long inputBytes) {
  private static final Tag<PartitionBudget> OF_QUERY = new Tag<>("partitionBudget");

  /** As stored, with all its columns. A partition has room for joins that multiply it. */
  private static final long INPUT_PER_PARTITION = 32 * Bytes.MIB;

  private static final int PARTITIONS_PER_CORE = 4;

  /** Empty for a plan that is to keep Spark's default. */
  static Optional<PartitionBudget> notedOn(LogicalPlan plan) {
    return Inputs.operators(plan).flatMap(node -> OF_QUERY.of(node).stream()).findFirst();
  }

  /** Notes the budget on the query's operators, where {@link FitShufflesToInput} finds it. */
  public static final class Note extends Rewrite<LogicalPlan, LogicalPlan> {
    public Note() {
      super(RuleName.FitShufflesToInput, LogicalPlan.class);
    }

    @Override
    protected boolean rootOnly() {
      return true;
    }

    @Override
    protected Outcome<LogicalPlan> rewrite(LogicalPlan query, Context<LogicalPlan> context) {
      if (query instanceof Subquery) {
        return skipped();
      }
      List<LogicalPlan> operators = Trees.withSubqueries(query).toList();
      // Not leaves, which a subquery may share with another query.
      List<LogicalPlan> carriers =
          operators.stream().filter(node -> !node.children().isEmpty()).toList();
      carriers.forEach(OF_QUERY::clear);
      of(operators, context)
          .ifPresent(budget -> carriers.forEach(node -> OF_QUERY.set(node, budget)));
      return skipped();
    }
  }

  private static Optional<PartitionBudget> of(
      List<LogicalPlan> operators, Context<LogicalPlan> context) {
    if (operators.stream().noneMatch(PartitionBudget::mayShuffle)
        || !isLeftToSpark(context.conf())
        || !operators.stream().allMatch(PartitionBudget::isBoundedByInput)) {
      return Optional.empty();
    }
    long bytes =
        (long)
            operators.stream()
                .filter(node -> node.children().isEmpty())
                .mapToDouble(leaf -> (double) Inputs.bytes(leaf).orElse(Long.MAX_VALUE))
                .sum();
    if (bytes < context.settings().minBytes()) {
      return Optional.empty();
    }
    double partitions =
        Math.max(
            Math.ceil((double) bytes / INPUT_PER_PARTITION),
            PARTITIONS_PER_CORE * Capacity.of(context.session().sparkContext()).mostCores());
    return 2 * partitions <= context.conf().numShufflePartitions()
        ? Optional.of(new PartitionBudget((int) partitions, bytes))
        : Optional.empty();
  }

  private static boolean isLeftToSpark(SQLConf conf) {
    return PartitionMerging.isLeftToSpark(conf)
        && !conf.contains(SQLConf.SHUFFLE_PARTITIONS().key())
        && !conf.contains(SQLConf.COALESCE_PARTITIONS_INITIAL_PARTITION_NUM().key());
  }

  private static boolean mayShuffle(LogicalPlan node) {
    return node instanceof Aggregate
        || node instanceof Join
        || node instanceof Sort
        || node instanceof Window;
  }

  /** False for what multiplies rows, or has a partitioning that a shuffle may have to match. */
  private static boolean isBoundedByInput(LogicalPlan node) {
    if (node.children().isEmpty()) {
      return node instanceof Range
          || node instanceof LocalRelation
          || node instanceof OneRowRelation
          || node instanceof HiveTableRelation
          || Inputs.files(node).filter(files -> files.bucketSpec().isEmpty()).isPresent();
    }
    if (node instanceof Join join && EquiKey.allOf(join).isEmpty()) {
      return hasOneRow(join.left()) || hasOneRow(join.right());
    }
    return !(node instanceof Generate
        || node instanceof RepartitionOperation
        || node instanceof RebalancePartitions
        || RowPlacement.matters(node)
        || UserChecks.inOperator(node));
  }

  private static boolean hasOneRow(LogicalPlan side) {
    return side.maxRows().exists(rows -> (Long) rows <= 1);
  }
}
