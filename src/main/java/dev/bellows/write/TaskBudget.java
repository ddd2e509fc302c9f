package dev.bellows.write;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Capacity;
import java.util.List;

/**
 * How few tasks a write may have without taking longer, and how many its bytes call for.
 *
 * @param sortedBytes what all tasks together hold in memory to sort their rows
 */
record TaskBudget(Capacity capacity, Load load, long target, long fileCost, double sortedBytes) {
  /** With this many tasks a core, one slow task or executor delays the write little. */
  private static final int SAFE_WAVES = 4;

  /** A task that reads less is cheap to wait for or to run again. */
  private static final long LONG_TASK = 512 * Bytes.MIB;

  /** The most that a task may read while it leaves cores idle. */
  private static final long SHORT_TASK = 16 * Bytes.MIB;

  private static final int LONGEST_RUN = 100;

  /** Files this much over the target are better than another wave of tasks. */
  private static final double SLACK = 1.1;

  /** The runs to merge the tasks into, if the files come to {@code outputBytes}. */
  List<Integer> runs(List<Double> work, double outputBytes) {
    return Runs.of(work, count(work, outputBytes));
  }

  int count(List<Double> work, double outputBytes) {
    double tasks = Math.max(fewest(work), outputBytes / (target * SLACK));
    int cores = capacity.cores();
    double inWholeWaves = tasks <= cores ? Math.ceil(tasks) : Math.ceil(tasks / cores) * cores;
    return (int) Math.max(1, Math.min(work.size(), inWholeWaves));
  }

  /** Runs cannot be quite equal, which could leave one core to finish alone. */
  boolean wouldTakeLonger(List<Double> work, List<Integer> runs) {
    int cores = capacity.cores();
    boolean sparesCommits = load == Load.LIGHT && runs.size() < cores;
    return load != Load.UNKNOWN
        && !sparesCommits
        && Runs.duration(Runs.merged(work, runs), cores, (double) fileCost)
            > 1.05 * Runs.duration(work, cores, (double) fileCost);
  }

  private double fewest(List<Double> work) {
    double total = Runs.sum(work);
    double waves =
        load == Load.UNKNOWN
            ? SAFE_WAVES
            : Math.max(
                1, Math.min(SAFE_WAVES, Math.floor(total / capacity.mostCores() / LONG_TASK)));
    double busy = waves * capacity.mostCores();
    if (load == Load.LIGHT) {
      // The driver commits files one by one, so n tasks take total / n + n * fileCost.
      double fastest = Math.sqrt(total / fileCost);
      double shortTask = Math.min(SHORT_TASK, (double) target / FinalWrite.SMALLEST_FRACTION);
      busy = Math.min(busy, Math.max(fastest, total / shortTask));
    }
    // Half of a task's memory may be held by caches.
    double withoutSpilling = sortedBytes / Math.max(1, capacity.taskMemory() / 2);
    return Math.max(busy, Math.max(withoutSpilling, (double) work.size() / LONGEST_RUN));
  }
}
