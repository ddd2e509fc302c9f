package dev.bellows.write;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Reason;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.optimizer.ColumnPruning;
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

/**
 * The query under a write, and whether it may be sampled and then shuffled.
 *
 * @param keysOnly the part of the query that decides which rows there are and where each goes
 */
record WriteInput(LogicalPlan query, LogicalPlan keysOnly) {
  static final Reason USERS_LAYOUT =
      new Reason("the query sorts, repartitions or limits its rows, or the table has buckets");
  static final Reason OPAQUE =
      new Reason("the input is a cache, an RDD or an outside source, whose order cannot be seen");
  static final Reason NOT_REPEATABLE =
      new Reason("a retried task could produce other rows, which a shuffle would lose or repeat");
  static final Reason NOT_ONE_STAGE =
      new Reason(
          "the rows come from a large join, an aggregate or a subquery, too costly to sample");

  static WriteInput of(LogicalPlan query, List<Attribute> keys) {
    Project keysOnly = new Project(Scala.<NamedExpression>seq(keys), query);
    return new WriteInput(query, ColumnPruning.apply(keysOnly));
  }

  /**
   * Other columns may be random or come from a UDF: they are computed once, before the shuffle, and
   * a retried task sends each row where it went before.
   */
  Optional<Reason> objection() {
    if (setsLayout(query)) {
      return Optional.of(USERS_LAYOUT);
    }
    if (!Trees.leaves(query).allMatch(WriteInput::isPlainSource)) {
      return Optional.of(OPAQUE);
    }
    if (Trees.nodes(keysOnly).anyMatch(RowPlacement::matters)
        || Trees.nodes(query).anyMatch(WriteInput::mayDifferOnRetry)) {
      return Optional.of(NOT_REPEATABLE);
    }
    // The sample would run them twice, and a UDF may not be as deterministic as it claims.
    // A FAILFAST reader is no obstacle: it has no side effect, and the write reads every row.
    if (Trees.nodes(keysOnly, operator -> !operator.children().isEmpty())
        .anyMatch(UserChecks::inOperator)) {
      return Optional.of(Reason.USER_CHECK);
    }
    if (!Trees.nodes(query).allMatch(WriteInput::isRowByRow)) {
      return Optional.of(NOT_ONE_STAGE);
    }
    return Optional.empty();
  }

  /** The sources whose splits are the write's tasks. */
  List<Source> sources() {
    return sources(query).toList();
  }

  /** The keys of what each task makes of the first rows that it reads. */
  LogicalPlan firstKeysOfEachTask(int rows) {
    return limited(keysOnly, rows);
  }

  static boolean setsLayout(LogicalPlan plan) {
    return Trees.nodes(plan)
        .anyMatch(
            operator ->
                operator instanceof Sort
                    || operator instanceof RepartitionOperation
                    || operator instanceof RebalancePartitions
                    || operator instanceof GlobalLimit);
  }

  private static Stream<Source> sources(LogicalPlan operator) {
    return Source.at(operator)
        .map(Stream::of)
        .or(() -> LookupJoin.at(operator).map(join -> sources(join.streamed())))
        .orElseGet(() -> Scala.stream(operator.children()).flatMap(WriteInput::sources));
  }

  private static LogicalPlan limited(LogicalPlan operator, int rows) {
    return Source.at(operator)
        .map(source -> source.firstRowsOfEachTask(rows))
        .or(
            () ->
                LookupJoin.at(operator).map(join -> join.streaming(limited(join.streamed(), rows))))
        .orElseGet(() -> operator.mapChildren(child -> limited(child, rows)));
  }

  /** Spark's own random values are seeded for each task; those of the user's code are not. */
  private static boolean mayDifferOnRetry(LogicalPlan operator) {
    return RowPlacement.matters(operator) && UserChecks.inOperator(operator);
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
            || operator instanceof Union
            || LookupJoin.at(operator).isPresent());
  }
}
