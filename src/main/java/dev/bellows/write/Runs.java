package dev.bellows.write;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;

/** Cuts a row of tasks into runs of neighbours. Each task is given as its amount of work. */
final class Runs {
  private Runs() {}

  /** The lengths of at most {@code count} runs of about equal work. */
  static List<Integer> of(List<Double> tasks, int count) {
    double total = sum(tasks);
    List<Integer> lengths = new ArrayList<>();
    double before = 0;
    int current = -1;
    for (double task : tasks) {
      int run = Math.min(count - 1, (int) ((before + task / 2) / total * count));
      if (run != current) {
        lengths.add(0);
        current = run;
      }
      lengths.set(lengths.size() - 1, lengths.get(lengths.size() - 1) + 1);
      before += task;
    }
    return lengths;
  }

  static List<Double> merged(List<Double> tasks, List<Integer> lengths) {
    List<Double> runs = new ArrayList<>();
    int start = 0;
    for (int length : lengths) {
      runs.add(sum(tasks.subList(start, start + length)));
      start += length;
    }
    return runs;
  }

  /** When the last task ends, if each goes to the first free core and has this overhead. */
  static double duration(List<Double> tasks, int cores, double overhead) {
    PriorityQueue<Double> freeAt = new PriorityQueue<>(Collections.nCopies(cores, 0.0));
    tasks.forEach(task -> freeAt.add(freeAt.remove() + task + overhead));
    return Collections.max(freeAt);
  }

  static double sum(List<Double> amounts) {
    return amounts.stream().mapToDouble(Double::doubleValue).sum();
  }
}
