package dev.bellows.advice;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.rewrite.AdviceName;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.python.EvalPythonExec;

/** A filter on a partitioned table still reads every partition. */
final class NoPartitionPruning extends NamedTrap {
  private static final long MANY_PARTITIONS = 40;

  /** A filter is narrow if it keeps at most one row in this many. */
  private static final int NARROW = 10;

  NoPartitionPruning() {
    super(AdviceName.NO_PARTITION_PRUNING);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    return query
        .operators()
        .ofType(FileSourceScanExec.class)
        .filter(scan -> query.metric(scan, "numPartitions") >= query.origin().many(MANY_PARTITIONS))
        .filter(scan -> query.metric(scan, "filesSize") >= query.origin().settings().minBytes())
        .filter(scan -> Scala.stream(scan.partitionFilters()).allMatch(IsNotNull.class::isInstance))
        .flatMap(
            scan -> filterOver(query, scan).flatMap(over -> inspect(query, scan, over)).stream());
  }

  private static Optional<FilterExec> filterOver(FinishedQuery query, SparkPlan scan) {
    return query
        .operators()
        .above(scan)
        .dropWhile(step -> step instanceof ProjectExec || step instanceof EvalPythonExec)
        .findFirst()
        .filter(FilterExec.class::isInstance)
        .map(FilterExec.class::cast);
  }

  private static Optional<Finding> inspect(
      FinishedQuery query, FileSourceScanExec scan, FilterExec filter) {
    List<String> partitionColumns = List.of(scan.relation().partitionSchema().fieldNames());
    List<Attribute> filtered =
        Expressions.conjuncts(filter.condition()).stream()
            .filter(term -> !(term instanceof IsNotNull || term instanceof BloomFilterMightContain))
            .flatMap(term -> Trees.nodesOf(Attribute.class, term))
            .toList();
    long read = query.rowsOut(scan);
    long kept = query.rowsOut(filter);
    boolean namesPartition =
        filtered.stream().map(Attribute::name).anyMatch(partitionColumns::contains);
    // A broad filter on another column could not have skipped a partition.
    if (filtered.isEmpty() || !query.ran(scan) || !(namesPartition || kept * NARROW <= read)) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            query.origin(),
            "filter on " + Expressions.columnNames(filtered) + " of " + Names.of(scan),
            "Spark skips partitions only for a condition on the partition columns alone",
            "all %s (%s) opened; the filter kept %s of the %s read"
                .formatted(
                    Figures.count(query.metric(scan, "numPartitions"), "partition"),
                    Bytes.text(query.metric(scan, "filesSize")),
                    Figures.count(kept, "row"),
                    Figures.count(read, "row")),
            "df.where(col(\"" + partitionColumns.get(0) + "\").between(first, last))",
            query.millisOf(scan)));
  }
}
