package dev.bellows.benchmarks.jobs;

import java.util.Map;

/** The jobs that exercise the write rules. */
final class WriteJobs {
  private WriteJobs() {}

  static void addTo(Map<String, Job> jobs) {
    jobs.put("partitioned-write", new PartitionedWrite());
  }
}
