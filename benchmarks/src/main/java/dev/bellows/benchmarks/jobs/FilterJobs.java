package dev.bellows.benchmarks.jobs;

import java.util.Map;

/** The jobs that exercise the filter rules. */
final class FilterJobs {
  private FilterJobs() {}

  static void addTo(Map<String, Job> jobs) {
    jobs.put("full-outer-join", new FullOuterJoinThenFilter());
  }
}
