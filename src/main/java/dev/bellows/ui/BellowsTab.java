package dev.bellows.ui;

import dev.bellows.catalyst.Scala;
import dev.bellows.report.Outlet;
import java.util.Optional;
import org.apache.spark.SparkContext;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.ui.SparkUITab;

/** The Bellows tab of the Spark UI. */
public final class BellowsTab extends SparkUITab {
  private BellowsTab(SparkUI ui, TabStore store) {
    super(ui, "bellows");
    attachPage(new ReportPage(this, store));
  }

  /** Returns what feeds the tab; empty when the UI is off. */
  public static Optional<Outlet> attachLive(SparkContext context) {
    return Scala.optional(context.ui()).map(ui -> attach(ui, TabStore.of(ui)));
  }

  static Outlet attach(SparkUI ui, TabStore store) {
    ui.attachTab(new BellowsTab(ui, store));
    return store;
  }

  /** After Spark's own tabs. */
  @Override
  public int displayOrder() {
    return Integer.MAX_VALUE;
  }
}
