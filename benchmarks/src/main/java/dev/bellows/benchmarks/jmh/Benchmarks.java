package dev.bellows.benchmarks.jmh;

import dev.bellows.benchmarks.Parameters;
import dev.bellows.benchmarks.UserError;
import dev.bellows.benchmarks.jobs.Jobs;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Engine;
import dev.bellows.benchmarks.tpc.Suite;
import dev.bellows.benchmarks.tpc.SuiteRun;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** Runs the chosen jobs under JMH, a JVM for each, and prints median times and ratios. */
public final class Benchmarks {
  private static final String ROW = "%-20s %9s %9s %9s %14s %14s  %s%n";

  private Benchmarks() {}

  public static void main(String[] args) throws IOException, RunnerException {
    try {
      double scale = Parameters.scale();
      String jobs = Parameters.optional("jobs").orElse("");
      Optional<Suite> suite = Suite.named(jobs);
      if (suite.isPresent()) {
        SuiteRun.print(suite.get());
      } else if (jobs.equals(DriverCosts.NAME)) {
        DriverCosts.print();
      } else if (jobs.equals(WriteSizes.NAME)) {
        WriteSizes.print();
      } else if (jobs.equals(PlanningCost.NAME)) {
        PlanningCost.print();
      } else {
        print(new Runner(options()).run(), scale);
      }
    } catch (UserError e) {
      System.err.println(e.getMessage());
      System.exit(1);
    }
  }

  private static Options options() {
    List<String> jobs = Parameters.names("jobs").orElse(Jobs.names());
    // A misspelt name should fail now, not after the jobs before it have run.
    jobs.forEach(Jobs::named);
    Arm.chosen();
    // An iteration shorter than any round, with no synchronizing calls, runs exactly one round.
    TimeValue oneRound = TimeValue.milliseconds(1);
    return new OptionsBuilder()
        .include(JobBenchmark.class.getName())
        .param("job", jobs.toArray(String[]::new))
        .forks(Parameters.wholeNumber("forks", 0))
        .syncIterations(false)
        .warmupIterations(Parameters.wholeNumber("warmups", 0))
        .warmupTime(oneRound)
        .measurementIterations(Parameters.wholeNumber("rounds", 1))
        .measurementTime(oneRound)
        .timeout(TimeValue.hours(2))
        .shouldFailOnError(true)
        .build();
  }

  private static void print(Collection<RunResult> results, double scale) {
    System.out.printf(
        "%nJMH sums each counter above. Medians on Spark %s at scale %s; the results agree:%n",
        org.apache.spark.package$.MODULE$.SPARK_VERSION(), scale);
    String alone = Engine.inUse() == Engine.COMET ? "Comet" : "Stock";
    if (Engine.inUse() == Engine.COMET) {
      System.out.println("All three arms run on Comet.");
    }
    System.out.printf(
        ROW, "Job", alone, "By hand", "Bellows", alone + "/by hand", alone + "/Bellows", "Files");
    for (RunResult result : results) {
      double stock = median(result, "stockSeconds");
      double byHand = median(result, "byHandSeconds");
      double bellows = median(result, "bellowsSeconds");
      System.out.printf(
          ROW,
          result.getParams().getParam("job"),
          figure("%.3f s", stock),
          figure("%.3f s", byHand),
          figure("%.3f s", bellows),
          figure("%.2fx", stock / byHand),
          figure("%.2fx", stock / bellows),
          "%.0f / %.0f / %.0f"
              .formatted(
                  median(result, "stockFiles"),
                  median(result, "byHandFiles"),
                  median(result, "bellowsFiles")));
    }
  }

  /** An arm that was left out has a time of zero. */
  private static String figure(String format, double value) {
    return value > 0 && Double.isFinite(value) ? format.formatted(value) : "-";
  }

  private static double median(RunResult result, String counter) {
    return result.getSecondaryResults().get(counter).getStatistics().getPercentile(50);
  }
}
