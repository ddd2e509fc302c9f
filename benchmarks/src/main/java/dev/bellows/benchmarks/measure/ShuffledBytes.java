package dev.bellows.benchmarks.measure;

import java.util.concurrent.atomic.LongAdder;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Adds up what tasks write to shuffles. */
final class ShuffledBytes extends SparkListener {
  private final LongAdder total = new LongAdder();

  @Override
  public void onTaskEnd(SparkListenerTaskEnd event) {
    // A task that was cancelled may end without metrics.
    if (event.taskMetrics() != null) {
      total.add(event.taskMetrics().shuffleWriteMetrics().bytesWritten());
    }
  }

  long total() {
    return total.sum();
  }
}
