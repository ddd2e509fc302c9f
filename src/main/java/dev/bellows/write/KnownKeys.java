package dev.bellows.write;

import dev.bellows.catalyst.ColumnSpread;
import dev.bellows.catalyst.StoredFiles;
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
 * @param mostValues how many values one task meets at most
 * @param mostFiles how many files the tasks write at most, besides one each
 */
record KnownKeys(boolean showsGroups, double mostValues, double mostFiles) {
  /** Also where the query drops or adds rows, since the bounds are set against the rows read. */
  private static final double UNBOUNDED = Double.POSITIVE_INFINITY;

  static final KnownKeys NONE = new KnownKeys(false, UNBOUNDED, UNBOUNDED);

  /** The most files that a shuffle could save. */
  double surplusFiles(int tasks) {
    return Math.min(mostValues * (tasks - 1), mostFiles);
  }

  static KnownKeys of(LogicalPlan query, List<Attribute> columns) {
    if (Trees.nodes(query).anyMatch(Union.class::isInstance)) {
      return NONE;
    }
    return Keys.tracedThrough(query, columns).flatMap(keys -> of(query, keys)).orElse(NONE);
  }

  private static Optional<KnownKeys> of(LogicalPlan query, Keys keys) {
    if (keys.areConstant()) {
      return Optional.of(new KnownKeys(true, 1, 0));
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

    boolean keepsEveryRow =
        source.onRows().isEmpty()
            && Trees.nodes(query, operator -> operator != source.scan())
                .allMatch(Project.class::isInstance);
    if (keys.columns().stream().allMatch(column -> StoredFiles.prunes(column, source.leaf()))) {
      // The keys come from the names of folders, so each file read holds one value.
      return StoredFiles.of(scan)
          .filter(files -> keepsEveryRow)
          .map(files -> new KnownKeys(false, UNBOUNDED, files.size()));
    }
    List<ColumnSpread> spreads = ColumnSpread.of(keys.columns(), scan);
    double values = spreads.stream().mapToDouble(ColumnSpread::distinct).reduce(1, (a, b) -> a * b);

    return Optional.of(
        new KnownKeys(
            keys.keepRuns() && spreads.stream().allMatch(ColumnSpread::inRuns),
            keepsEveryRow ? values : UNBOUNDED,
            UNBOUNDED));
  }
}
