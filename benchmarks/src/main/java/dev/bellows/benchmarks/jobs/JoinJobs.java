package dev.bellows.benchmarks.jobs;

import java.util.Map;

/** The jobs that exercise the join rules. */
final class JoinJobs {
  private JoinJobs() {}

  static void addTo(Map<String, Job> jobs) {
    jobs.put("one-city", new JoinThenKeepOneCity());
    jobs.put("rdd-lookup", new JoinRddLookup());
  }
}
