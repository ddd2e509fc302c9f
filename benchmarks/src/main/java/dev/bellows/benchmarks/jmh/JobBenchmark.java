package dev.bellows.benchmarks.jmh;

import dev.bellows.benchmarks.Parameters;
import dev.bellows.benchmarks.data.SampleData;
import dev.bellows.benchmarks.data.SampleTable;
import dev.bellows.benchmarks.jobs.Jobs;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Run;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** One JMH iteration is one round of all three arms, so a drift in speed falls on all alike. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.SECONDS)
public class JobBenchmark {
  @Param({})
  public String job;

  private final Map<Arm, Run> latest = new EnumMap<>(Arm.class);
  private Testbed testbed;
  private int roundsRun;

  /** What JMH records for each round. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class Counters {
    public double stockSeconds;
    public double byHandSeconds;
    public double bellowsSeconds;
    public int stockFiles;
    public int byHandFiles;
    public int bellowsFiles;
  }

  @Setup
  public void start() throws IOException {
    testbed = new Testbed();
    new SampleData(Parameters.dataFolder(), Parameters.scale(), System.out)
        .register(testbed, SampleTable.values());
  }

  @Benchmark
  public void round(Counters counters) throws IOException {
    for (Arm arm : Arm.inTurn(roundsRun++, Arm.chosen())) {
      Run run = testbed.run(Jobs.named(job), arm);
      latest.put(arm, run);
      switch (arm) {
        case STOCK -> {
          counters.stockSeconds = run.seconds();
          counters.stockFiles = run.files();
        }
        case BY_HAND -> {
          counters.byHandSeconds = run.seconds();
          counters.byHandFiles = run.files();
        }
        case BELLOWS -> {
          counters.bellowsSeconds = run.seconds();
          counters.bellowsFiles = run.files();
        }
      }
    }
  }

  @TearDown
  public void checkResultsAndStop() {
    try (Testbed running = testbed) {
      List<Arm> arms = List.copyOf(latest.keySet());
      Arm first = arms.get(0);
      for (Arm arm : arms.subList(1, arms.size())) {
        Optional<String> difference = running.difference(latest.get(first), latest.get(arm));
        if (difference.isPresent()) {
          throw new IllegalStateException(
              "%s: %s and %s differ: %s"
                  .formatted(job, first.label(), arm.label(), difference.get()));
        }
      }
    }
  }
}
