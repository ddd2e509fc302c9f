package dev.bellows.report;

import com.codahale.metrics.MetricRegistry;
import dev.bellows.rewrite.AdviceName;
import dev.bellows.rewrite.Decision;
import org.apache.spark.metrics.source.Source;

/** The source {@code bellows} in Spark's metrics system. */
final class Counters implements Source, Outlet {
  private static final String QUERIES = "queries";
  private static final String ERRORS = "reportErrors";
  private static final String DECISIONS = "decisions.";
  private static final String ADVICE = "advice.";

  private final MetricRegistry registry = new MetricRegistry();

  /** Spark publishes only the counters that exist when a source is registered. */
  Counters() {
    registry.counter(QUERIES);
    registry.counter(ERRORS);
    for (Decision.Kind kind : Decision.Kind.values()) {
      registry.counter(DECISIONS + kind.text());
    }
    for (AdviceName name : AdviceName.values()) {
      registry.counter(ADVICE + name.text());
    }
  }

  @Override
  public String sourceName() {
    return "bellows";
  }

  @Override
  public MetricRegistry metricRegistry() {
    return registry;
  }

  @Override
  public void show(QueryReport query) {
    registry.counter(QUERIES).inc();
    query.decisions().forEach(line -> registry.counter(DECISIONS + line.outcome()).inc());
  }

  @Override
  public void show(Advice advice, boolean isNew) {
    if (isNew) {
      registry.counter(ADVICE + advice.name()).inc();
    }
  }

  void countError() {
    registry.counter(ERRORS).inc();
  }
}
