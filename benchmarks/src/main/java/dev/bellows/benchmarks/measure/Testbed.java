package dev.bellows.benchmarks.measure;

import dev.bellows.BellowsExtensions;
import dev.bellows.benchmarks.jobs.Job;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.apache.commons.io.FileUtils;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.util.Utils;

/**
 * Embedded Spark with a session for each arm, on one context. Spark 4 keeps generated code by
 * session, so arms that shared one would warm each other up.
 */
public final class Testbed implements AutoCloseable {
  /** Spark deletes this folder when the JVM exits. */
  private final Path scratch =
      Utils.createTempDir(System.getProperty("java.io.tmpdir"), "bellows").toPath();

  private final SparkSession stock = newSession().getOrCreate();
  private final SparkSession byHand = newSession().getOrCreate();
  private final SparkSession bellows =
      newSession().withExtensions(new BellowsExtensions()).getOrCreate();

  /** A reader that takes a path as it is, even with brackets or stars in it. */
  public static DataFrameReader reader(SparkSession spark) {
    return spark.read().option(DataSource.GLOB_PATHS_KEY(), false);
  }

  /** The arm's session, made the active one because Catalyst reads settings from there. */
  public SparkSession session(Arm arm) {
    SparkSession session =
        switch (arm) {
          case STOCK -> stock;
          case BY_HAND -> byHand;
          case BELLOWS -> bellows;
        };
    SparkSession.setActiveSession(session);
    return session;
  }

  /** Gives a table the same name in every session. */
  public void register(String name, Function<SparkSession, Dataset<Row>> table) {
    for (Arm arm : Arm.values()) {
      table.apply(session(arm)).createOrReplaceTempView(QuotingUtils.quoteIfNeeded(name));
    }
  }

  /** Builds the job's DataFrame and writes it, in place of the arm's previous result. */
  public Run run(Job job, Arm arm) throws IOException {
    Path output = scratch.resolve(arm.name());
    FileUtils.deleteDirectory(output.toFile());
    // No arm should pay for the garbage, shuffle files and broadcasts of the one before.
    System.gc();

    SparkSession spark = session(arm);
    Map<String, String> settings = arm == Arm.BY_HAND ? job.tunedSettings() : Map.of();
    settings.forEach(spark.conf()::set);
    ShuffledBytes shuffled = new ShuffledBytes();
    long start = System.nanoTime();
    Dataset<Row> result = arm == Arm.BY_HAND ? job.tuned(spark) : job.untuned(spark);
    observe(shuffled, () -> write(result, job.partitionColumns(), output));
    double seconds = (System.nanoTime() - start) / 1e9;

    settings.keySet().forEach(spark.conf()::unset);

    int files = FileUtils.listFiles(output.toFile(), new String[] {"parquet"}, true).size();
    return new Run(seconds, shuffled.total(), files, result.schema(), output);
  }

  /** Says how two results differ, if they do. */
  public Optional<String> difference(Run expected, Run actual) {
    return Results.difference(read(expected), read(actual));
  }

  /** Runs an action and returns once the listener has heard all of it. */
  public void observe(SparkListener listener, Runnable action) {
    stock.sparkContext().addSparkListener(listener);
    try {
      action.run();
      stock.sparkContext().listenerBus().waitUntilEmpty();
    } catch (TimeoutException e) {
      throw new IllegalStateException("Spark did not deliver its task events", e);
    } finally {
      stock.sparkContext().removeSparkListener(listener);
    }
  }

  @Override
  public void close() {
    stock.stop();
  }

  private static void write(Dataset<Row> result, String[] partitionColumns, Path output) {
    result.write().partitionBy(partitionColumns).parquet(output.toString());
  }

  private Dataset<Row> read(Run run) {
    return reader(session(Arm.STOCK)).schema(run.schema()).parquet(run.output().toString());
  }

  private SparkSession.Builder newSession() {
    // Otherwise the builder hands back the session that exists.
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    SparkSession.Builder builder = SparkSession.builder();
    Engine engine = Engine.inUse();
    engine.requireWorking();
    engine.settings().forEach(builder::config);
    return builder
        .master("local[2]")
        .appName("Bellows benchmarks")
        .config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.sql.warehouse.dir", scratch.resolve("warehouse").toString())
        // The default from Spark 4 on; 3.5 would refuse to write a very old date.
        .config("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED")
        .config("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED");
  }
}
