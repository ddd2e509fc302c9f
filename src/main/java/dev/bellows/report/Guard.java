package dev.bellows.report;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a failure of the report from the job: an error in a listener would stop the context. */
final class Guard {
  private static final Logger LOG = LoggerFactory.getLogger(Guard.class);

  private final Set<String> logged = ConcurrentHashMap.newKeySet();
  private final Counters counters;

  Guard(Counters counters) {
    this.counters = counters;
  }

  void run(String part, Runnable work) {
    try {
      work.run();
    } catch (Exception | LinkageError | AssertionError | StackOverflowError failure) {
      counters.countError();
      if (logged.add(part)) {
        // An exception's message may quote data.
        Throwable trace = new Throwable(failure.getClass().getName());
        trace.setStackTrace(failure.getStackTrace());
        LOG.warn("Part of the Bellows report failed ({}); queries are not affected", part, trace);
      }
    }
  }
}
