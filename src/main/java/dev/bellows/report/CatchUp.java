package dev.bellows.report;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListenerEvent;

/** A marker sent through Spark's listener queue, to learn that earlier queries are reported. */
final class CatchUp implements SparkListenerEvent {
  private static final long PATIENCE_SECONDS = 10;

  private final CountDownLatch arrived = new CountDownLatch(1);

  private CatchUp() {}

  /** Gives up after a while: the queue may be stuck behind another listener, or drop the marker. */
  static void await(SparkContext context) {
    if (context.isStopped()) {
      return;
    }
    CatchUp marker = new CatchUp();
    context.listenerBus().post(marker);
    try {
      var unused = marker.arrived.await(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException cancelled) {
      Thread.currentThread().interrupt();
    }
  }

  void arrive() {
    arrived.countDown();
  }

  @Override
  public boolean logEvent() {
    return false;
  }
}
