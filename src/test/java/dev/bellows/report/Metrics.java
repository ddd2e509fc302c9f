package dev.bellows.report;

import dev.bellows.testing.Sessions;

/** Bellows's counters, as Spark's metrics system has them. */
public final class Metrics {
  private Metrics() {}

  public static long count(String name) {
    var system = Sessions.stock().sparkContext().env().metricsSystem();
    return system
        .getSourcesByName("bellows")
        .head()
        .metricRegistry()
        .getCounters()
        .get(name)
        .getCount();
  }
}
