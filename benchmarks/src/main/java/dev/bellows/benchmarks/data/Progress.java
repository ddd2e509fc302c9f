package dev.bellows.benchmarks.data;

import java.io.PrintStream;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Prints a percentage each time that another tenth of the tasks has ended. */
final class Progress extends SparkListener {
  private final int tasks;
  private final PrintStream out;
  private int ended;

  Progress(int tasks, PrintStream out) {
    this.tasks = tasks;
    this.out = out;
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd event) {
    int tenthsBefore = 10 * ended / tasks;
    ended++;
    int tenths = 10 * ended / tasks;
    if (tenths > tenthsBefore) {
      out.printf(" %d%%", 10 * tenths);
    }
  }
}
