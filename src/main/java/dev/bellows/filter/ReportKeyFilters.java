package dev.bellows.filter;

import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.util.LongAccumulator;

/** Reports the key filters of a stage that is about to run. Their counts fill in as it does. */
public final class ReportKeyFilters extends Rewrite<SparkPlan, SparkPlan> {
  static final Reason SKIPS_FILES =
      new Reason("the scan skips what holds none of the keys of the join's small side");
  static final Reason DROPS_ROWS =
      new Reason("rows whose key the join's small side lacks are dropped early");

  public ReportKeyFilters() {
    super(RuleName.FilterByJoinKeys, SparkPlan.class);
  }

  @Override
  protected Outcome<SparkPlan> rewrite(SparkPlan node, Context<SparkPlan> context) {
    if (node instanceof FileSourceScanExec scan
        && scan.relation().location() instanceof PrunedIndex index) {
      // The report outlives the query, so it must hold neither the plan nor the keys.
      ScanCounts counts = index.counts();
      SQLMetric rows = scan.metrics().apply("numOutputRows");
      record(SKIPS_FILES, "scan of " + nameOf(scan), () -> counts.text(rows.value()), context);
    } else if (node instanceof FilterExec filter && filter.condition() instanceof MayMatch test) {
      LongAccumulator dropped = test.dropped();
      record(
          DROPS_ROWS,
          "filter on " + Expressions.columnNames(List.of(test)),
          () ->
              String.format(
                  Locale.ROOT, "rows dropped: %,d of %,d tested", dropped.sum(), dropped.count()),
          context);
    } else if (node.containsPattern(TreePattern.PLAN_EXPRESSION())) {
      // A native engine has replaced the filter, and keeps its counts to itself.
      for (Expression test : Trees.expressions(node).filter(NativeMatch::isOne).toList()) {
        record(
            DROPS_ROWS, "filter on " + Expressions.columnNames(List.of(test)), () -> "", context);
      }
    }
    return skipped();
  }

  private static void record(
      Reason reason, String subject, Supplier<String> counts, Context<SparkPlan> context) {
    Journal.record(
        context.session(), Decision.counting(RuleName.FilterByJoinKeys, reason, subject, counts));
  }

  private static String nameOf(FileSourceScanExec scan) {
    return Scala.optional(scan.tableIdentifier())
        .map(TableIdentifier::table)
        .or(
            () ->
                Scala.optional(scan.relation().location().rootPaths().headOption())
                    .map(path -> path.getName()))
        .orElse("no files");
  }
}
