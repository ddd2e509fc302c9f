package dev.bellows.join;

import dev.bellows.catalyst.FileContent;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.StoredFiles;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.TextBasedFileFormat;

/** The {@link WorstCase} of a source, or of a filter directly on one. */
final class ScanBound {
  /** Assumed where nothing tells how well a source is compressed. */
  private static final int COMPRESSED_EXPANSION = 200;

  /** Plain text at its worst: a field of one character takes two words in a row. */
  private static final int TEXT_EXPANSION = 8;

  /** The rest of a table is taken to be like its largest files. */
  private static final int SAMPLED_FILES = 3;

  private ScanBound() {}

  static WorstCase of(LogicalPlan scan, AttributeSet needed, SparkSession session) {
    List<FileStatus> files = StoredFiles.of(scan).orElse(List.of());
    if (files.isEmpty()) {
      Optional<LogicalPlan> cached = Inputs.planBehind(scan);
      if (cached.isPresent()) {
        WorstCase source = WorstCase.of(cached.get(), session);
        return WorstCase.spread(scan, source.rows(), source.rowBytes());
      }
      return StoredFiles.relationOf(scan).isPresent() ? ofBytes(scan, 0) : fromStatistics(scan);
    }
    HadoopFsRelation table = StoredFiles.relationOf(scan).orElseThrow();
    double stored = (double) StoredFiles.bytes(files);
    if (FileContent.isKnownFor(table)) {
      return fromFooters(scan, needed, table, files)
          .orElseGet(() -> ofBytes(scan, stored * COMPRESSED_EXPANSION));
    }
    boolean plain =
        table.fileFormat() instanceof TextBasedFileFormat format
            && format.isSplitable(table.sparkSession(), table.options(), files.get(0).getPath())
            && !files.get(0).getPath().getName().endsWith(".bz2");
    return ofBytes(scan, stored * (plain ? TEXT_EXPANSION : COMPRESSED_EXPANSION));
  }

  private static WorstCase fromStatistics(LogicalPlan leaf) {
    Statistics size = leaf.stats();
    double bytes = size.sizeInBytes().toDouble();
    if (leaf.maxRows().isDefined()) {
      return WorstCase.spread(leaf, ((Long) leaf.maxRows().get()).doubleValue(), bytes);
    }
    return Scala.optional(size.rowCount())
        .map(rows -> WorstCase.spread(leaf, rows.toDouble(), bytes * TEXT_EXPANSION))
        .orElseGet(() -> ofBytes(leaf, bytes * COMPRESSED_EXPANSION));
  }

  private static WorstCase ofBytes(LogicalPlan scan, double bytes) {
    return WorstCase.spread(scan, bytes / (Long.BYTES + scan.schema().defaultSize()), bytes);
  }

  private static Optional<WorstCase> fromFooters(
      LogicalPlan scan, AttributeSet needed, HadoopFsRelation table, List<FileStatus> files) {
    List<Attribute> varying =
        Scala.stream(scan.output())
            .filter(column -> needed.contains(column) && !UnsafeRow.isMutable(column.dataType()))
            .toList();
    List<String> names = varying.stream().map(Attribute::name).toList();
    List<FileStatus> sample =
        files.stream()
            .sorted(Comparator.comparingLong(FileStatus::getLen).reversed())
            .limit(SAMPLED_FILES)
            .toList();
    List<FileContent> contents =
        sample.stream().flatMap(file -> FileContent.of(file, names, table).stream()).toList();
    if (contents.size() < sample.size()) {
      return Optional.empty();
    }
    double rows = contents.stream().mapToDouble(FileContent::rows).sum();
    Map<ExprId, Double> widths = new HashMap<>();
    Scala.stream(scan.output()).forEach(column -> widths.put(column.exprId(), 0.0));
    for (Attribute column : varying) {
      double bytes = contents.stream().mapToDouble(file -> file.bytesOf(column.name())).sum();
      widths.put(column.exprId(), bytes / Math.max(1, rows));
    }
    double scale = (double) StoredFiles.bytes(files) / (double) StoredFiles.bytes(sample);
    return Optional.of(new WorstCase(rows * scale, widths));
  }
}
