package dev.bellows.ui;

import dev.bellows.catalyst.Scala;
import dev.bellows.report.ReportEvent;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.status.ElementTrackingStore;
import org.apache.spark.ui.SparkUI;
import scala.collection.immutable.Seq;

/** Rebuilds the tab in the history server. */
public final class HistoryTab {
  private HistoryTab() {}

  public static Seq<SparkListener> listeners(SparkConf conf, ElementTrackingStore store) {
    TabStore tab = new TabStore(store, conf);
    return Scala.seqOf(
        new SparkListener() {
          @Override
          public void onOtherEvent(SparkListenerEvent event) {
            if (event instanceof ReportEvent report) {
              report.replayTo(tab);
            }
          }
        });
  }

  public static void attach(SparkUI ui) {
    TabStore store = TabStore.of(ui);
    if (store.queryCount() > 0) {
      BellowsTab.attach(ui, store);
    }
  }
}
