package dev.bellows.catalyst;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.DateType;

/**
 * The share of a Parquet table that a filter on a range keeps, taking values to be spread evenly
 * between the least and the greatest in its footers. It tells a week from a year.
 */
public final class RangeShare {
  private static final int SAMPLED_FILES = 6;

  /** Whole numbers, dates or times; both ends are included. */
  private record Span(double low, double high) {
    Span within(Span other) {
      return new Span(Math.max(low, other.low), Math.min(high, other.high));
    }

    Span covering(Span other) {
      return new Span(Math.min(low, other.low), Math.max(high, other.high));
    }

    double length() {
      return Math.max(0, high - low + 1);
    }
  }

  private RangeShare() {}

  /** 1 where the footers say nothing. */
  static double keptBy(Filter filter, List<FileStatus> files, HadoopFsRelation table) {
    Map<String, Span> wanted = new HashMap<>();
    for (Expression conjunct : Expressions.conjuncts(filter.condition())) {
      if (conjunct instanceof BinaryComparison comparison
          && comparison.left() instanceof Attribute column
          && !StoredFiles.prunes(conjunct, filter.child())) {
        spanOf(comparison)
            .ifPresent(span -> wanted.merge(FileContent.folded(column.name()), span, Span::within));
      }
    }
    if (wanted.isEmpty() || !(table.fileFormat() instanceof ParquetFileFormat)) {
      return 1;
    }
    return storedSpans(files, table).entrySet().stream()
        .filter(stored -> wanted.containsKey(stored.getKey()))
        .mapToDouble(
            stored -> {
              Span all = stored.getValue();
              return wanted.getOrDefault(stored.getKey(), all).within(all).length() / all.length();
            })
        .min()
        .orElse(1);
  }

  /** Whether the first, middle and last file of a Parquet table hold only values in the range. */
  public static boolean keepsAll(LogicalPlan table, String column, double low, double high) {
    HadoopFsRelation relation = StoredFiles.relationOf(table).orElse(null);
    if (relation == null || !(relation.fileFormat() instanceof ParquetFileFormat)) {
      return false;
    }
    Span wanted = new Span(low, high);
    return StoredFiles.evenSample(inOrder(StoredFiles.of(table).orElseThrow()), 3).stream()
        .map(file -> storedSpans(List.of(file), relation).get(FileContent.folded(column)))
        .allMatch(stored -> stored != null && wanted.covering(stored).equals(wanted));
  }

  private static List<FileStatus> inOrder(List<FileStatus> files) {
    return files.stream().sorted(Comparator.comparing(FileStatus::getPath)).toList();
  }

  private static Optional<Span> spanOf(BinaryComparison comparison) {
    if (!(comparison.right() instanceof Literal literal)
        || !(literal.value() instanceof Integer || literal.value() instanceof Long)) {
      return Optional.empty();
    }
    double value = ((Number) literal.value()).doubleValue();
    if (comparison instanceof GreaterThan || comparison instanceof GreaterThanOrEqual) {
      return Optional.of(new Span(value, Double.POSITIVE_INFINITY));
    }
    if (comparison instanceof LessThan || comparison instanceof LessThanOrEqual) {
      return Optional.of(new Span(Double.NEGATIVE_INFINITY, value));
    }
    // Days follow one another, whereas codes leave gaps.
    return literal.dataType() instanceof DateType
        ? Optional.of(new Span(value, value))
        : Optional.empty();
  }

  /** Files that were written in order have the extremes in the first and the last. */
  private static Map<String, Span> storedSpans(List<FileStatus> files, HadoopFsRelation table) {
    
    Configuration conf = FileContent.confOf(table);
    Map<String, Span> spans = new HashMap<>();
    for (FileStatus file : StoredFiles.evenSample(inOrder(files), SAMPLED_FILES)) {
      try (ParquetFileReader reader = ParquetContent.open(file, conf)) {
        for (BlockMetaData rowGroup : reader.getRowGroups()) {
          rowGroup.getColumns().forEach(chunk -> widen(spans, chunk));
        }
      } catch (IOException | RuntimeException leftToTheScan) {
        return Map.of();
      }
    }
    return spans;
  }

  private static void widen(Map<String, Span> spans, ColumnChunkMetaData chunk) {
    boolean inSparksUnit =
        !(chunk.getPrimitiveType().getLogicalTypeAnnotation()
                instanceof TimestampLogicalTypeAnnotation time)
            || time.getUnit() == LogicalTypeAnnotation.TimeUnit.MICROS;
    if (inSparksUnit
        && chunk.getStatistics().hasNonNullValue()
        && chunk.getStatistics().genericGetMin() instanceof Number least
        && chunk.getStatistics().genericGetMax() instanceof Number greatest) {
      spans.merge(
          FileContent.folded(chunk.getPath().toDotString()),
          new Span(least.doubleValue(), greatest.doubleValue()),
          Span::covering);
    }
  }
}
