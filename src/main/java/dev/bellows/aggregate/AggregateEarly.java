package dev.bellows.aggregate;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Capacity;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.SideSize;
import dev.bellows.catalyst.StoredFiles;
import dev.bellows.catalyst.TableSample;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;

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
  static final Reason MANY_GROUPS =
      new Reason("an early aggregate might leave nearly as many rows");

  /** How many rows of a task each group must stand for. */
  private static final int MIN_ROWS_PER_GROUP = 2;

  /** A row that is saved is worth about this much of {@code spark.bellows.minBytes}. */
  private static final int BYTES_PER_ROW = 16;

  /** A calendar's share of its own rows says little of the table that it filters. */
  private static final double LEAST_SHARE = 0.1;

  public AggregateEarly() {
    super(RuleName.AggregateEarly, Aggregate.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Aggregate aggregate, Context<LogicalPlan> context) {
    EarlySplit split = EarlySplit.of(aggregate).orElse(null);
    long floor = context.settings().minBytes();
    if (split == null || Inputs.knownBytes(split.rows()) < floor) {
      return skipped();
    }
    SideSize size = context.sizeOf(split.rows());
    double rows = storedRows(split.rows()) * Math.max(LEAST_SHARE, size.share());
    if (rows == 0 || rows * split.copiesSaved() * BYTES_PER_ROW < (double) floor) {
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
    double groups = GroupCount.atMost(Expressions.references(split.keys()), split.rows());
    double tasks =
        Math.max(
            Capacity.of(context.session().sparkContext()).cores(),
            size.read() / (double) context.conf().filesMaxPartitionBytes());
    if (floor > 0 && groups * MIN_ROWS_PER_GROUP * tasks > rows) {
      return declined(MANY_GROUPS, subject);
    }
    return applied(
        split::inTwoSteps,
        EARLY,
        subject,
        String.format(
            Locale.ROOT, "about %,.0f rows in at most %,.0f groups", rows, Math.min(rows, groups)));
  }

  /** Those of the longest table, or 0 unless tables are only filtered and joined. */
  private static double storedRows(LogicalPlan rows) {
    boolean isPlain =
        Trees.nodes(rows)
            .allMatch(
                node ->
                    node instanceof Project
                        || node instanceof Filter
                        || node instanceof Join
                        || StoredFiles.relationOf(node).isPresent());
    return isPlain
        ? Trees.leaves(rows)
            .mapToDouble(
                table ->
                    TableSample.ofSpreadFiles(table, List.of()).map(TableSample::rows).orElse(0.0))
            .max()
            .orElse(0)
        : 0;
  }
}
