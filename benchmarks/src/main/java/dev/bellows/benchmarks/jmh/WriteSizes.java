package dev.bellows.benchmarks.jmh;

import static java.util.Objects.requireNonNull;

import dev.bellows.benchmarks.Parameters;
import dev.bellows.benchmarks.data.SampleData;
import dev.bellows.benchmarks.data.SampleTable;
import dev.bellows.benchmarks.jobs.Job;
import dev.bellows.benchmarks.jobs.WriteJobs;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Run;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.util.Utils;

/** What writes leave on disk, beside the time that they take and the time to read them back. */
final class WriteSizes {
  static final String NAME = "write-sizes";

  private static final long SMALL_TARGET = 2L << 20;

  private final Testbed testbed;

  private WriteSizes(Testbed testbed) {
    this.testbed = testbed;
  }

  public static void print() throws IOException {
    try (Testbed testbed = new Testbed()) {
      new SampleData(Parameters.dataFolder(), Parameters.scale(), System.out)
          .register(testbed, SampleTable.LANDING, SampleTable.SALES);
      Map<String, Job> jobs = new LinkedHashMap<>();
      WriteJobs.addTo(jobs);
      WriteSizes sizes = new WriteSizes(testbed);
      System.out.println("The REBALANCE hint stands in for Kyuubi's rule.");
      for (Map.Entry<String, Job> job : jobs.entrySet()) {
        sizes.compare(job.getKey(), job.getValue(), Parameters.wholeNumber("rounds", 1));
      }
      sizes.compareFormats();
    }
  }

  /** Prints medians over interleaved rounds, after one round to warm up. */
  private void compare(String name, Job job, int rounds) throws IOException {
    Map<Arm, List<Double>> writing = new EnumMap<>(Arm.class);
    Map<Arm, List<Double>> reading = new EnumMap<>(Arm.class);
    Map<Arm, Path> outputs = new EnumMap<>(Arm.class);
    for (int round = 0; round <= rounds; round++) {
      for (Arm arm : Arm.inTurn(round, Arm.values())) {
        Run run = testbed.run(job, arm);
        double read = secondsToRead(run);
        outputs.put(arm, run.output());
        if (round > 0) {
          writing.computeIfAbsent(arm, key -> new ArrayList<>()).add(run.seconds());
          reading.computeIfAbsent(arm, key -> new ArrayList<>()).add(read);
        }
      }
    }
    writing.forEach(
        (arm, seconds) ->
            System.out.printf(
                "%-26s %-15s write %6.2f s, read %5.2f s, %s%n",
                name,
                labelOf(arm),
                median(seconds),
                median(requireNonNull(reading.get(arm))),
                describe(sizesIn(requireNonNull(outputs.get(arm))))));
  }

  /** Each arm that takes a target is given the same one. */
  private void compareFormats() throws IOException {
    Map<String, String> columns = new LinkedHashMap<>();
    columns.put("compressible", "repeat(string(event_id DIV 50), 4)");
    columns.put("incompressible", "base64(unhex(substr(md5(string(event_id)), 1, 12)))");
    testbed.session(Arm.BELLOWS).conf().set("spark.bellows.targetFileSize", SMALL_TARGET);
    for (Map.Entry<String, String> data : columns.entrySet()) {
      for (String format : List.of("parquet", "orc", "csv", "json")) {
        for (Arm arm : Arm.values()) {
          List<Long> sizes = write(arm, data.getValue(), format);
          long nearTarget =
              sizes.stream()
                  .filter(size -> size >= SMALL_TARGET / 2 && size <= SMALL_TARGET * 3 / 2)
                  .mapToLong(Long::longValue)
                  .sum();
          System.out.printf(
              "%-26s %-15s %s, %.0f%% of them in files of 1 to 3 MiB%n",
              data.getKey() + " " + format,
              labelOf(arm),
              describe(sizes),
              100.0 * nearTarget / sum(sizes));
        }
      }
    }
  }

  private List<Long> write(Arm arm, String column, String format) throws IOException {
    SparkSession spark = testbed.session(arm);
    Dataset<Row> rows = spark.table("landing").selectExpr("event_id", column + " AS text");
    String advisory = SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES().key();
    if (arm == Arm.BY_HAND) {
      spark.conf().set(advisory, SMALL_TARGET);
      rows = rows.hint("rebalance");
    }
    File output = Utils.createTempDir(System.getProperty("java.io.tmpdir"), "sizes");
    rows.write().format(format).mode("overwrite").save(output.toString());
    spark.conf().unset(advisory);
    List<Long> sizes = sizesIn(output.toPath());
    FileUtils.deleteDirectory(output);
    return sizes;
  }

  /** Listing the files is part of it. */
  private double secondsToRead(Run run) {
    long start = System.nanoTime();
    Testbed.reader(testbed.session(Arm.STOCK))
        .parquet(run.output().toString())
        .write()
        .format("noop")
        .mode("append")
        .save();
    return (System.nanoTime() - start) / 1e9;
  }

  private static List<Long> sizesIn(Path folder) {
    return FileUtils.listFiles(folder.toFile(), null, true).stream()
        .filter(file -> file.getName().startsWith("part-"))
        .map(File::length)
        .toList();
  }

  private static String describe(List<Long> sizes) {
    return "%,5d files, %,11d bytes".formatted(sizes.size(), sum(sizes));
  }

  private static String labelOf(Arm arm) {
    return arm == Arm.BY_HAND ? "REBALANCE hint" : arm.label();
  }

  private static long sum(List<Long> sizes) {
    return sizes.stream().mapToLong(Long::longValue).sum();
  }

  private static double median(List<Double> seconds) {
    return seconds.stream().sorted().toList().get(seconds.size() / 2);
  }
}
