package dev.bellows.ui;

import dev.bellows.catalyst.Scala;
import dev.bellows.report.ReportEvent;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.status.AppHistoryServerPlugin;
import org.apache.spark.status.ElementTrackingStore;
import org.apache.spark.ui.SparkUI;
import scala.collection.immutable.Seq;

/** Rebuilds the tab in the history server, which finds this class as a service. */
public final class HistoryPlugin implements AppHistoryServerPlugin {
  @Override
  public Seq<SparkListener> createListeners(SparkConf conf, ElementTrackingStore store) {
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

  @Override
  public void setupUI(SparkUI ui) {
    TabStore store = TabStore.of(ui);
    if (store.queryCount() > 0) {
      BellowsTab.attach(ui, store);
    }
  }
}
