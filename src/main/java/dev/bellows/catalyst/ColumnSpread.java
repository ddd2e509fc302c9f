package dev.bellows.catalyst;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.column.EncodingStats;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.DictionaryPageReadStore;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;

/**
 * How the values of a Parquet column lie in a table, by the metadata of a few row groups.
 *
 * @param mixed the ranges of all row groups overlap
 * @param inRuns each row group has a range of its own
 * @param distinct the most values in one row group; infinite if it has no full dictionary
 */
public record ColumnSpread(boolean mixed, boolean inRuns, double distinct) {
  private static final int SAMPLED_FILES = 3;
  private static final ColumnSpread UNKNOWN =
      new ColumnSpread(false, false, Double.POSITIVE_INFINITY);

  /** One for each column of the scan, which is a table or a filter on one. */
  public static List<ColumnSpread> of(List<Attribute> columns, LogicalPlan scan) {
    List<Footers> footers = columns.stream().map(column -> new Footers(column.name())).toList();
    Optional<HadoopFsRelation> table =
        StoredFiles.relationOf(scan)
            .filter(files -> files.fileFormat() instanceof ParquetFileFormat);
    if (table.isPresent() && !columns.isEmpty()) {
      Configuration conf = FileContent.confOf(table.get());
      for (FileStatus file :
          StoredFiles.evenSample(StoredFiles.of(scan).orElseThrow(), SAMPLED_FILES)) {
        try (ParquetFileReader reader = ParquetContent.open(file, conf)) {
          footers.forEach(column -> column.add(reader));
        } catch (IOException | RuntimeException leftToTheScan) {
          return Collections.nCopies(columns.size(), UNKNOWN);
        }
      }
    }
    return footers.stream().map(Footers::spread).toList();
  }

  private static final class Footers {
    private final String column;
    private final List<Statistics<?>> ranges = new ArrayList<>();
    private double distinct;

    Footers(String column) {
      this.column = column;
    }

    void add(ParquetFileReader file) {
      for (BlockMetaData rowGroup : StoredFiles.evenSample(file.getRowGroups(), 2)) {
        for (ColumnChunkMetaData chunk : rowGroup.getColumns()) {
          if (chunk.getPath().toDotString().equalsIgnoreCase(column)) {
            ranges.add(chunk.getStatistics());
            distinct = Math.max(distinct, distinctIn(chunk, rowGroup, file));
          }
        }
      }
    }

    ColumnSpread spread() {
      if (ranges.isEmpty() || !ranges.stream().allMatch(Statistics::hasNonNullValue)) {
        return UNKNOWN;
      }
      boolean mixed = true;
      boolean inRuns = ranges.size() > 1;
      for (int i = 0; i < ranges.size(); i++) {
        for (Statistics<?> other : ranges.subList(0, i)) {
          int gap =
              Math.max(startAfterEnd(ranges.get(i), other), startAfterEnd(other, ranges.get(i)));
          mixed &= gap <= 0;
          inRuns &= gap >= 0;
        }
      }
      return new ColumnSpread(mixed, inRuns, distinct);
    }

    /** A range of another type makes this throw or mislead, so it counts as touching. */
    @SuppressWarnings("unchecked")
    private static <T extends Comparable<T>> int startAfterEnd(Statistics<T> a, Statistics<?> b) {
      return a.getClass() == b.getClass() ? a.compareMinToValue((T) b.genericGetMax()) : 0;
    }

    private static double distinctIn(
        ColumnChunkMetaData chunk, BlockMetaData rowGroup, ParquetFileReader file) {
      EncodingStats pages = chunk.getEncodingStats();
      if (pages == null || pages.hasNonDictionaryEncodedPages()) {
        return Double.POSITIVE_INFINITY;
      }
      DictionaryPageReadStore dictionaries = file.getDictionaryReader(rowGroup);
      DictionaryPage dictionary =
          dictionaries.readDictionaryPage(ParquetContent.columnOf(chunk, file));
      return dictionary == null ? Double.POSITIVE_INFINITY : dictionary.getDictionarySize();
    }
  }
}
