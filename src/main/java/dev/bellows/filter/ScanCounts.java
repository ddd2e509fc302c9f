package dev.bellows.filter;

import java.util.Locale;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.LongAccumulator;

/** What a pruned scan read and skipped. */
final class ScanCounts {
  private final LongAccumulator emptySplits;
  private volatile long keptFiles;
  private volatile long skippedFiles;

  ScanCounts(SparkSession session) {
    this.emptySplits = session.sparkContext().longAccumulator();
  }

  /** Its count is the splits opened, and its sum those that gave no row. */
  LongAccumulator emptySplits() {
    return emptySplits;
  }

  void listed(long kept, long skipped) {
    keptFiles = kept;
    skippedFiles = skipped;
  }

  String text(long rows) {
    String text =
        String.format(
            Locale.ROOT,
            "rows read: %,d; files skipped by partition: %,d of %,d",
            rows,
            skippedFiles,
            keptFiles + skippedFiles);
    return emptySplits.count() == 0
        ? text
        : String.format(
            Locale.ROOT,
            "%s; splits skipped by statistics: %,d of %,d",
            text,
            emptySplits.sum(),
            emptySplits.count());
  }
}
