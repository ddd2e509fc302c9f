package dev.bellows.aggregate;

import dev.bellows.catalyst.Capacity;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.SideSize;
import dev.bellows.catalyst.StoredFiles;
import dev.bellows.catalyst.TableSample;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Reason;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;

/**
 * How far an aggregate within each task would shrink some rows, by their tables' footers.
 *
 * @param rows about how many there are
 * @param groups at most how many they make
 */
record Shrinkage(double rows, double groups, double tasks) {
  static final Reason MANY_GROUPS =
      new Reason("an early aggregate might leave nearly as many rows");

  /** How many rows of a task each group must stand for. */
  private static final int MIN_ROWS_PER_GROUP = 2;

  /** A calendar's share of its own rows says little of the table that it filters. */
  private static final double LEAST_SHARE = 0.1;

  /** Empty unless Parquet or ORC tables are only filtered and joined. */
  static Optional<Shrinkage> of(LogicalPlan rows, AttributeSet keys, Context<?> context) {
    if (Inputs.knownBytes(rows) < context.settings().minBytes()
        || !Trees.nodes(rows).allMatch(Shrinkage::isPlain)) {
      return Optional.empty();
    }
    SideSize size = context.sizeOf(rows);
    double tasks =
        Math.max(
            Capacity.of(context.session().sparkContext()).cores(),
            size.read() / (double) context.conf().filesMaxPartitionBytes());
    return Trees.leaves(rows)
        .flatMap(table -> TableSample.ofSpreadFiles(table, List.of()).stream())
        .map(table -> table.rows() * Math.max(LEAST_SHARE, size.share()))
        .max(Comparator.naturalOrder())
        .filter(count -> count > 0)
        .map(count -> new Shrinkage(count, GroupCount.atMost(keys, rows), tasks));
  }

  boolean isWorthIt(Context<?> context) {
    return context.settings().minBytes() == 0 || groups * MIN_ROWS_PER_GROUP * tasks <= rows;
  }

  String evidence() {
    return String.format(
        Locale.ROOT, "about %,.0f rows in at most %,.0f groups", rows, Math.min(rows, groups));
  }

  private static boolean isPlain(LogicalPlan node) {
    return node instanceof Project
        || node instanceof Filter
        || node instanceof Join
        || StoredFiles.relationOf(node).isPresent();
  }
}
