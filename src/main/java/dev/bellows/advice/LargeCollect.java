package dev.bellows.advice;

import dev.bellows.catalyst.Bytes;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.Stage;
import dev.bellows.rewrite.AdviceName;
import java.util.stream.Stream;

/** {@code collect} or {@code toPandas} brings much data to the driver. */
final class LargeCollect extends NamedTrap {
  private static final long MUCH_DATA = 32 * Bytes.MIB;

  /** A task's result also carries its metrics. */
  private static final long BOOKKEEPING_PER_TASK = 32 * 1024;

  LargeCollect() {
    super(AdviceName.LARGE_COLLECT);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    if (!query.action().startsWith("collect") || query.stages().isEmpty()) {
      return Stream.empty();
    }
    // Earlier stages send the driver only broadcasts and samples.
    Stage last = query.stages().get(query.stages().size() - 1);
    long floor = query.origin().floor(MUCH_DATA) + BOOKKEEPING_PER_TASK * last.tasks();
    if (last.bytesToDriver() < floor) {
      return Stream.empty();
    }
    return Stream.of(
        new Finding(
            query.origin(),
            "collect of " + Names.ofData(query),
            "the whole result is brought to the driver, which handles it alone and may run out of"
                + " memory; aggregate it first, or write it out",
            Bytes.text(last.bytesToDriver()) + " sent to the driver",
            "df.write.parquet(path)",
            last.millis()));
  }
}
