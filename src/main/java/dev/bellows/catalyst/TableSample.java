package dev.bellows.catalyst;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;

/**
 * What the footers of a few Parquet or ORC files say of their table. Each factory takes a table or
 * a filter on one, and gives nothing for another source or if a footer cannot be read.
 *
 * @param scale how many times larger the table is than these files
 */
public record TableSample(List<FileContent> contents, double scale) {
  private static final int LARGEST_FILES = 3;
  private static final int SPREAD_FILES = 5;

  public static Optional<TableSample> ofLargestFiles(LogicalPlan scan, List<String> columns) {
    Comparator<FileStatus> largestFirst = Comparator.comparingLong(FileStatus::getLen).reversed();
    return of(scan, columns, files -> files.sorted(largestFirst).limit(LARGEST_FILES).toList());
  }

  /** Files that were written in order have the extremes in the first and the last. */
  public static Optional<TableSample> ofSpreadFiles(LogicalPlan scan, List<String> columns) {
    Comparator<FileStatus> inOrder = Comparator.comparing(FileStatus::getPath);
    return of(
        scan,
        columns,
        files -> StoredFiles.evenSample(files.sorted(inOrder).toList(), SPREAD_FILES));
  }

  private static Optional<TableSample> of(
      LogicalPlan scan,
      List<String> columns,
      Function<Stream<FileStatus>, List<FileStatus>> choice) {
    HadoopFsRelation table =
        StoredFiles.relationOf(scan).filter(FileContent::isKnownFor).orElse(null);
    if (table == null) {
      return Optional.empty();
    }
    List<FileStatus> files = StoredFiles.of(scan).orElseThrow();
    List<FileStatus> sample = choice.apply(files.stream());
    List<FileContent> contents =
        sample.stream().flatMap(file -> FileContent.of(file, columns, table).stream()).toList();
    double scale =
        (double) StoredFiles.bytes(files) / (double) Math.max(1, StoredFiles.bytes(sample));
    return contents.size() < sample.size()
        ? Optional.empty()
        : Optional.of(new TableSample(contents, scale));
  }

  public double rows() {
    return sampledRows() * scale;
  }

  /** The decoded bytes of an average value. */
  public double width(String column) {
    return contents.stream().mapToDouble(file -> file.bytesOf(column)).sum()
        / Math.max(1, sampledRows());
  }

  /** Known for the numbers, dates and times of a Parquet table. */
  public Optional<Span> span(String column) {
    return contents.stream()
        .flatMap(file -> Stream.ofNullable(file.spans().get(FileContent.folded(column))))
        .reduce(Span::covering);
  }

  private double sampledRows() {
    return contents.stream().mapToDouble(FileContent::rows).sum();
  }
}
