package dev.bellows.write;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Reason;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;

/** Tells whether the query under a write may be sampled and then shuffled. */
final class WriteInput {
  static final Reason USERS_LAYOUT =
      new Reason("the query sorts, repartitions or limits its rows, or the table has buckets");
  static final Reason OPAQUE =
      new Reason("the input is a cache, an RDD or an outside source, whose order cannot be seen");
  static final Reason NOT_REPEATABLE =
      new Reason("a retried task could produce other rows, which a shuffle would lose or repeat");
  static final Reason NOT_ONE_STAGE =
      new Reason("the rows come from a join, aggregate or subquery, too costly to sample");

  private WriteInput() {}

  static Optional<Reason> objection(LogicalPlan query) {
    List<LogicalPlan> operators = Trees.nodes(query).toList();
    if (operators.stream().anyMatch(WriteInput::setsLayout)) {
      return Optional.of(USERS_LAYOUT);
    }
    if (!Trees.leaves(query).allMatch(WriteInput::isPlainSource)) {
      return Optional.of(OPAQUE);
    }
    if (operators.stream().anyMatch(RowPlacement::matters)) {
      return Optional.of(NOT_REPEATABLE);
    }
    // The sample would run them twice, and a UDF may not be as deterministic as it claims.
    if (UserChecks.anywhereIn(query)) {
      return Optional.of(Reason.USER_CHECK);
    }
    if (!operators.stream().allMatch(WriteInput::isRowByRow)) {
      return Optional.of(NOT_ONE_STAGE);
    }
    return Optional.empty();
  }

  private static boolean setsLayout(LogicalPlan operator) {
    return operator instanceof Sort
        || operator instanceof RepartitionOperation
        || operator instanceof RebalancePartitions
        || operator instanceof GlobalLimit;
  }

  private static boolean isPlainSource(LogicalPlan leaf) {
    return leaf instanceof Range || leaf instanceof LocalRelation || Inputs.files(leaf).isPresent();
  }

  private static boolean isRowByRow(LogicalPlan operator) {
    return operator.subqueries().isEmpty()
        && (operator.children().isEmpty()
            || operator instanceof Project
            || operator instanceof Filter
            || operator instanceof Generate
            || operator instanceof Union);
  }
}
