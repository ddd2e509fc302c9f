package dev.bellows.benchmarks.jmh;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.bellows.benchmarks.Parameters;
import dev.bellows.benchmarks.data.SampleData;
import dev.bellows.benchmarks.data.SampleTable;
import dev.bellows.benchmarks.jobs.RecodeThenFilter;
import dev.bellows.benchmarks.jobs.WithColumnLoop;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Console;

/**
 * What long chains cost the driver: building, planning and heap. These are not jobs with three
 * arms, since stock Spark cannot finish some and others write nothing.
 */
final class DriverCosts {
  static final String NAME = "driver-costs";

  private final Testbed testbed;

  private DriverCosts(Testbed testbed) {
    this.testbed = testbed;
  }

  static void print() throws IOException {
    try (Testbed testbed = new Testbed()) {
      on(testbed).measure();
    }
    LongChains.printFromSmallJvm();
  }

  static DriverCosts on(Testbed testbed) throws IOException {
    new SampleData(Parameters.dataFolder(), Parameters.scale(), System.out)
        .register(testbed, SampleTable.DAYS);
    return new DriverCosts(testbed);
  }

  private void measure() throws IOException {
    compare("Build 100 calls", 41, spark -> new WithColumnLoop(100).untuned(spark));
    compare("Build and run 100 calls", 3, spark -> run(new WithColumnLoop(100).untuned(spark)));
    compare("Build and run 5 calls", 601, spark -> run(new WithColumnLoop(5).untuned(spark)));
    Path csv =
        Files.writeString(Parameters.dataFolder().resolve("tiny.csv"), "id,name\n1,a\n2,b\n");
    compare("CSV, 10 constant columns, show", 31, spark -> showConstants(spark, csv));
    time(
        "Plan 200 recodes and a filter",
        3,
        spark -> plan(new RecodeThenFilter(200).untuned(spark)),
        Arm.BELLOWS);
    time("Plan 50 withField edits and a filter", 3, spark -> plan(edits(spark, 50)), Arm.BELLOWS);
    time(
        "Build and run 1,000 calls",
        5,
        spark -> run(new WithColumnLoop(1_000).untuned(spark)),
        Arm.BELLOWS);
    time(
        "The same as one select",
        5,
        spark -> run(new WithColumnLoop(1_000).tuned(spark)),
        Arm.BY_HAND);
    once(1_000, Arm.BELLOWS);
    once(1_000, Arm.STOCK);
  }

  private void compare(String what, int rounds, Consumer<SparkSession> work) {
    time(what, rounds, work, Arm.STOCK, Arm.BELLOWS);
  }

  /** Prints each arm's median over interleaved rounds. */
  private void time(String what, int rounds, Consumer<SparkSession> work, Arm... arms) {
    Map<Arm, List<Double>> times = new EnumMap<>(Arm.class);
    for (int round = 0; round < rounds; round++) {
      for (Arm arm : Arm.inTurn(round, arms)) {
        long start = System.nanoTime();
        work.accept(testbed.session(arm));
        times.computeIfAbsent(arm, key -> new ArrayList<>()).add(secondsSince(start));
      }
    }
    times.forEach(
        (arm, seconds) ->
            System.out.printf(
                "%-38s %-12s %9.4f s%n",
                what, arm.label(), seconds.stream().sorted().toList().get(rounds / 2)));
  }

  void once(int calls, Arm arm) {
    // Spark holds on to the latest query until the next one has been reported.
    testbed.observe(new SparkListener() {}, () -> run(testbed.session(arm).table("days")));
    long heapBefore = usedHeap();
    long start = System.nanoTime();
    Dataset<Row> frame = new WithColumnLoop(calls).untuned(testbed.session(arm));
    double building = secondsSince(start);
    double megabytes = (usedHeap() - heapBefore) / 1e6;
    start = System.nanoTime();
    run(frame);
    System.out.printf(
        "%,d calls, %s: built in %.2f s, holding %.1f MB; run in %.2f s%n",
        calls, arm.label(), building, megabytes, secondsSince(start));
  }

  private static void showConstants(SparkSession spark, Path csv) {
    Dataset<Row> rows = spark.read().option("header", true).csv(csv.toString());
    for (int i = 0; i < 10; i++) {
      rows = rows.withColumn("constant_" + i, lit(i));
    }
    Dataset<Row> wide = rows;
    Console.withOut(
        OutputStream.nullOutputStream(),
        () -> {
          wide.show();
          return wide;
        });
  }

  private static Dataset<Row> edits(SparkSession spark, int count) {
    Dataset<Row> rows =
        spark.table("days").selectExpr("struct(struct(week, day) AS inner, day_number) AS s");
    for (int i = 0; i < count; i++) {
      rows = rows.withColumn("s", col("s").withField("inner.week", col("s.inner.week").plus(1)));
    }
    return rows.filter(col("s.inner.week").gt(60));
  }

  private static void plan(Dataset<Row> frame) {
    frame.queryExecution().executedPlan();
  }

  private static void run(Dataset<Row> frame) {
    frame.write().format("noop").mode("append").save();
  }

  /** Spark's cleaner frees more after the first collection. */
  private static long usedHeap() {
    for (int i = 0; i < 3; i++) {
      System.gc();
    }
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static double secondsSince(long start) {
    return (System.nanoTime() - start) / 1e9;
  }
}
