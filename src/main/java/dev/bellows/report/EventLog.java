package dev.bellows.report;

import org.apache.spark.scheduler.EventLoggingListener;

/**
 * Writes reports into Spark's event log, from the log's own queue. An event posted to the bus would
 * be lost when the application stops right after its last query.
 */
record EventLog(EventLoggingListener log) implements Outlet {
  @Override
  public void show(QueryReport query) {
    log.onOtherEvent(ReportEvent.of(query));
  }

  @Override
  public void show(Advice advice, boolean isNew) {
    log.onOtherEvent(ReportEvent.of(advice));
  }
}
