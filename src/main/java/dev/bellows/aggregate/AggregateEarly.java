package dev.bellows.aggregate;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Aggregates many rows to few before they are copied for a rollup, or shuffled for an outer join.
 *
 * <pre>
 * Aggregate(sum(v), Expand(rows))            =>  Aggregate(sum(s), Expand(Aggregate(sum(v) AS s, rows)))
 * Aggregate(count(v), LeftJoin(few, many))  =>  Aggregate(sum(c), LeftJoin(few, Aggregate(count(v) AS c, many)))
 * </pre>
 *
 * Rows are unchanged: the early groups are by every column that the step or the grouping reads, so
 * the step treats all rows of one alike. It stops because its input is then an aggregate.
 */
public final class AggregateEarly extends Rewrite<LogicalPlan, Aggregate> {
  static final Reason EARLY = new Reason("rows are aggregated before they are copied or joined");

  /** A row that is saved is worth about this much of {@code spark.bellows.minBytes}. */
  private static final int BYTES_PER_ROW = 16;

  public AggregateEarly() {
    super(RuleName.AggregateEarly, Aggregate.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Aggregate aggregate, Context<LogicalPlan> context) {
    EarlySplit split = EarlySplit.of(aggregate).orElse(null);
    if (split == null) {
      return skipped();
    }
    Shrinkage guess =
        Shrinkage.of(split.rows(), Expressions.references(split.keys()), context).orElse(null);
    if (guess == null
        || guess.rows() * split.copiesSaved() * BYTES_PER_ROW
            < (double) context.settings().minBytes()) {
      return skipped();
    }
    String subject = "groups by " + Expressions.columnNames(split.keys());
    if (context.placementMatters()
        || Trees.nodes((LogicalPlan) aggregate).anyMatch(RowPlacement::matters)) {
      return declined(Reason.PLACEMENT_MATTERS, subject);
    }
    if (UserChecks.anywhereIn(aggregate)) {
      return declined(Reason.USER_CHECK, subject);
    }
    return guess.isWorthIt(context)
        ? applied(split::inTwoSteps, EARLY, subject, guess.evidence())
        : declined(Shrinkage.MANY_GROUPS, subject);
  }
}
