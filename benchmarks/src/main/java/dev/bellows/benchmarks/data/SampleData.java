package dev.bellows.benchmarks.data;

import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;

/** Keeps the sample tables of one scale on disk, generating each when it is first needed. */
public final class SampleData {
  private final Path folder;
  private final double scale;
  private final PrintStream out;

  public SampleData(Path root, double scale, PrintStream out) {
    this.folder =
        root.resolve("scale-" + BigDecimal.valueOf(scale).stripTrailingZeros().toPlainString());
    this.scale = scale;
    this.out = out;
  }

  /** Makes the tables visible by name to every arm. */
  public void register(Testbed testbed, SampleTable... tables) throws IOException {
    for (SampleTable table : tables) {
      register(testbed, table.tableName(), spark -> table.generate(spark, scale));
    }
  }

  public void register(Testbed testbed, String name, Function<SparkSession, Dataset<Row>> generator)
      throws IOException {
    Path location = folder.resolve(name);
    if (!Files.exists(location)) {
      out.printf("Generating %s:", name);
      store(testbed, generator.apply(testbed.session(Arm.STOCK)), location);
    }
    testbed.register(name, spark -> Testbed.reader(spark).parquet(location.toString()));
  }

  private void store(Testbed testbed, Dataset<Row> rows, Path location) throws IOException {
    // Only a finished table gets its real name, so an interrupted run leaves nothing to trust.
    Path unfinished = Utils.createTempDir(folder.toString(), "unfinished").toPath();
    testbed.observe(
        new Progress(rows.rdd().getNumPartitions(), out),
        () -> rows.write().mode("overwrite").parquet(unfinished.toString()));
    Files.move(unfinished, location, StandardCopyOption.ATOMIC_MOVE);
    out.println();
  }
}
