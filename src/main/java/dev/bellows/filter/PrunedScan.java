package dev.bellows.filter;

import dev.bellows.catalyst.Copies;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;

/** Gives a scan of files the keys by which to skip partitions, row groups and pages. */
final class PrunedScan {
  /** Its position in the scan's constructor, which differs by Spark line. */
  private static final int RELATION = 0;

  private PrunedScan() {}

  static boolean canUse(SparkPlan leaf, Expression key) {

    return leaf instanceof FileSourceScanExec scan
        && (isOnPartitions(scan, key) || storedColumn(scan, key).isPresent());
  }

  static SparkPlan of(SparkPlan leaf, Expression key, KeySet keys) {

    FileSourceScanExec scan = (FileSourceScanExec) leaf;
    HadoopFsRelation table = scan.relation();
    PrunedIndex index =
        table.location() instanceof PrunedIndex earlier
            ? earlier
            : new PrunedIndex(table.location(), List.of(), new ScanCounts(table.sparkSession()));
    if (isOnPartitions(scan, key)) {
      Expression value = Expressions.bound(key, partitionColumns(scan));
      return reading(scan, index.with(new PrunedIndex.Test(value, keys, true)), table.fileFormat());
    }
    Attribute column = storedColumn(scan, key).orElseThrow();
    Optional<PruningFormat.Range> ranges =
        ReaderRanges.on(column, keys)
            .map(
                filter -> new PruningFormat.Range(table.dataSchema().apply(column.name()), filter));
    if (ranges.isEmpty()) {
      return scan;
    }
    Expression value = Expressions.bound(key, Scala.list(scan.output()));
    return reading(
        scan,
        index.with(new PrunedIndex.Test(value, keys, false)),
        PruningFormat.of(table.fileFormat(), ranges.get(), index.counts().emptySplits()));
  }

  private static SparkPlan reading(FileSourceScanExec scan, FileIndex index, FileFormat format) {
    HadoopFsRelation table = scan.relation();
    SparkPlan copy =
        Copies.with(
            scan,
            RELATION,
            table.copy(
                index,
                table.partitionSchema(),
                table.dataSchema(),
                table.bucketSpec(),
                format,
                table.options(),
                table.sparkSession()));
    copy.copyTagsFrom(scan);
    return copy;
  }

  static boolean isOnPartitions(FileSourceScanExec scan, Expression key) {
    return key.references().subsetOf(Expressions.references(partitionColumns(scan)));
  }

  /** A scan's columns are those read from files, then the partition columns, then any metadata. */
  private static List<Attribute> partitionColumns(FileSourceScanExec scan) {
    int first = scan.requiredSchema().size();
    return Scala.<Attribute>list(scan.output())
        .subList(first, first + scan.relation().partitionSchema().size());
  }

  private static Optional<Attribute> storedColumn(FileSourceScanExec scan, Expression key) {
    List<Attribute> read =
        Scala.<Attribute>list(scan.output()).subList(0, scan.requiredSchema().size());
    return ReaderRanges.columnOf(key)

        // The scan spells the name as the table does.
        .flatMap(column -> read.stream().filter(column::semanticEquals).findFirst())
        .filter(column -> scan.relation().dataSchema().getFieldIndex(column.name()).isDefined())
        .filter(
            column ->
                PruningFormat.serves(
                    scan.relation().fileFormat(),
                    scan.requiredSchema().apply(read.indexOf(column)),
                    scan.conf()));
  }
}
