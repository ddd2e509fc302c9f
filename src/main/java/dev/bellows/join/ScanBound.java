package dev.bellows.join;

import dev.bellows.catalyst.FileContent;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.StoredFiles;
import dev.bellows.catalyst.TableSample;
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

/** The {@link WorstCase} of a source, or of a filter directly on one. */
final class ScanBound {
  /** Assumed where nothing tells how well a source is compressed. */
  private static final int COMPRESSED_EXPANSION = 200;

  /** Plain text at its worst: a field of one character takes two words in a row. */
  private static final int TEXT_EXPANSION = 8;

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
      return fromFooters(scan, needed)
          .orElseGet(() -> ofBytes(scan, stored * COMPRESSED_EXPANSION));
    }
    boolean plain = FileContent.isPlainText(files.get(0), table);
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

  /** The rest of a table is taken to be like its largest files. */
  private static Optional<WorstCase> fromFooters(LogicalPlan scan, AttributeSet needed) {
    List<String> varying =
        Scala.stream(scan.output())
            .filter(column -> needed.contains(column) && !UnsafeRow.isMutable(column.dataType()))
            .map(Attribute::name)
            .toList();
    return TableSample.ofLargestFiles(scan, varying)
        .map(
            sample -> {
              Map<ExprId, Double> widths = new HashMap<>();
              Scala.stream(scan.output())
                  .forEach(column -> widths.put(column.exprId(), sample.width(column.name())));
              return new WorstCase(sample.rows(), widths);
            });
  }
}
