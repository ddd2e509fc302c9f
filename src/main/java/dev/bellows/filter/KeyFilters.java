package dev.bellows.filter;

import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.AwaitExec;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.RangeShare;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Span;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;

/** Puts one join's filters into the plan, or holds back the stages that will get them. */
record KeyFilters(List<Landing> landings, KeyRoutes routes) {
  static final Reason MATCHES_ALL =
      new Reason("the small side has every key that the large side's footers show");

  /** The side of the join that the keys filter. */
  SparkPlan filteredSide() {
    List<Landing> useful =
        landings.stream()
            .filter(landing -> !isReady(landing) || !matchesEveryRow(landing))
            .toList();
    return new KeyFilters(useful, routes).edited(routes.filtered().of(routes.node()));
  }

  /** The usual case of an unfiltered lookup: an unbroken run of keys that covers the column. */
  private boolean matchesEveryRow(Landing landing) {
    List<KeyRanges.Span> spans = keysFor(landing).ranges().spans();
    boolean covers =
        spans.size() == 1
            && spans.get(0).low() instanceof Number low
            && spans.get(0).high() instanceof Number high
            && landing.leaf() instanceof FileSourceScanExec
            && ReaderRanges.columnOf(landing.value()).orElse(null)
                instanceof AttributeReference column
            && Links.plan(landing.leaf()).stream()
                .flatMap(Trees::leaves)
                .anyMatch(
                    table ->
                        RangeShare.keepsAll(
                            table, column.name(), new Span(low.doubleValue(), high.doubleValue())));
    if (covers) {
      String subject = "join on " + Expressions.columnNames(List.of(landing.key().target()));
      Journal.record(
          routes.context().session(),
          Decision.declined(RuleName.FilterByJoinKeys, MATCHES_ALL, subject, ""));
    }
    return covers;
  }

  private SparkPlan edited(SparkPlan node) {
    SparkPlan join = routes.node();
    SparkPlan result = node.mapChildren(this::edited);
    for (Landing landing : landings) {
      if (landing.leaf() == node && routes.test().prunesScan(landing) && isReady(landing)) {
        result = PrunedScan.of(result, landing.value(), keysFor(landing));
      }
    }
    for (Landing landing : landings) {
      if (landing.node() == node && routes.test().dropsRows(landing, routes) && isReady(landing)) {
        Expression test = routes.test().condition(landing, keysFor(landing), routes);
        result = routes.noteNarrowing(tested(result, test), landing);
      } else if (landing.nextExchange().orElse(null) == node && !isReady(landing)) {
        result = AwaitExec.holding(result, landing.key().source(), join, routes.context().root());
        if (result.children().head() instanceof AwaitExec waiting) {
          routes.noteNarrowing(waiting, landing);
        }
      }
    }
    return result;
  }

  /** Two joins may ask for the same test. */
  private static SparkPlan tested(SparkPlan rows, Expression test) {
    if (Trees.nodes(rows, FilterExec.class::isInstance)
        .anyMatch(filter -> ((FilterExec) filter).condition().semanticEquals(test))) {
      return rows;
    }
    return rows instanceof FilterExec filter
            && test instanceof MayMatch own
            && goesBefore(own, filter.condition())
        ? rows.withNewChildren(Scala.seqOf(tested(filter.child(), test)))
        : new FilterExec(test, rows);
  }

  /** A column is decoded where it is first used, if only to see whether it is null. */
  private static boolean goesBefore(MayMatch test, Expression condition) {
    if (!JvmMatch.isQuick(test.key())) {
      return false;
    }
    return condition instanceof MayMatch earlier
        ? !JvmMatch.isQuick(earlier.key()) || test.share() < earlier.share()
        : Expressions.conjuncts(condition).stream()
            .allMatch(
                part -> part instanceof IsNotNull known && known.child() instanceof Attribute);
  }

  private static boolean isReady(Landing landing) {
    return FinishedSide.of(landing.key().source()).isPresent();
  }

  private KeySet keysFor(Landing landing) {
    SparkPlan source = landing.key().source();
    List<KeyBounds> wanted =
        landings.stream()
            .filter(other -> other.key().source() == source)
            .map(other -> routes.test().boundsOf(other.key()))
            .toList();
    return requireNonNull(
        FinishedSide.of(source)
            .orElseThrow()
            .read(wanted)
            .get(routes.test().boundsOf(landing.key())));
  }
}
