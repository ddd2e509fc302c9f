package dev.bellows.write;

import dev.bellows.catalyst.ColumnSpread;
import dev.bellows.catalyst.Trees;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Union;

/**
 * What a write's partition values are known to be without a sample.
 *
 * @param showsGroups whether each task meets only one value, or a run of its own
 * @param mostValues how many values one task meets at most; infinite if that is unknown, or if the
 *     query drops or adds rows
 */
record KeyBounds(boolean showsGroups, double mostValues) {
  static final KeyBounds NONE = new KeyBounds(false, Double.POSITIVE_INFINITY);

  static KeyBounds of(LogicalPlan query, List<Attribute> columns) {
    if (Trees.nodes(query).anyMatch(Union.class::isInstance)) {
      return NONE;
    }
    return Keys.tracedThrough(query, columns).flatMap(keys -> of(query, keys)).orElse(NONE);
  }

  private static Optional<KeyBounds> of(LogicalPlan query, Keys keys) {
    if (keys.areConstant()) {
      return Optional.of(new KeyBounds(true, 1));
    }
    // Of a join, the side whose splits are the tasks.
    LogicalPlan scan = query;
    while (Source.at(scan).isEmpty()) {
      scan = LookupJoin.at(scan).map(LookupJoin::streamed).orElse(scan.children().head());
    }
    Source source = new Source(scan);
    if (!keys.areComputedFrom(scan)) {
      return Optional.empty();
    }
    List<ColumnSpread> spreads = ColumnSpread.of(keys.columns(), scan);
    boolean keepsEveryRow =
        source.onRows().isEmpty()
            && Trees.nodes(query, operator -> operator != source.scan())
                .allMatch(Project.class::isInstance);
    double values = spreads.stream().mapToDouble(ColumnSpread::distinct).reduce(1, (a, b) -> a * b);

    return Optional.of(
        new KeyBounds(
            keys.keepRuns() && spreads.stream().allMatch(ColumnSpread::inRuns),
            keepsEveryRow ? values : Double.POSITIVE_INFINITY));
  }
}
