package dev.bellows;

import dev.bellows.ui.HistoryTab;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.status.AppHistoryServerPlugin;
import org.apache.spark.status.ElementTrackingStore;
import org.apache.spark.ui.SparkUI;
import scala.collection.immutable.List$;
import scala.collection.immutable.Seq;

/** The service that a history server loads from every jar on its class path, asked for or not. */
public final class BellowsHistoryPlugin implements AppHistoryServerPlugin {
  @Override
  public Seq<SparkListener> createListeners(SparkConf conf, ElementTrackingStore store) {
    return Compatibility.holds() ? HistoryTab.listeners(conf, store) : List$.MODULE$.empty();
  }

  @Override
  public void setupUI(SparkUI ui) {
    if (Compatibility.holds()) {
      HistoryTab.attach(ui);
    }
  }
}
