package dev.bellows.benchmarks.data;

import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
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
      Path location = folder.resolve(table.tableName());
      if (!Files.exists(location)) {
        generate(testbed, table, location);
      }
      testbed.register(
          table.tableName(), spark -> Testbed.reader(spark).parquet(location.toString()));
    }
  }

  private void generate(Testbed testbed, SampleTable table, Path location) throws IOException {
    out.printf("Generating %s, %,d rows:", table.tableName(), table.rows(scale));
    // Only a finished table gets its real name, so an interrupted run leaves nothing to trust.
    Path unfinished = Utils.createTempDir(folder.toString(), "unfinished").toPath();
    Dataset<Row> rows = table.generate(testbed.session(Arm.STOCK), scale);
    testbed.observe(
        new Progress(rows.rdd().getNumPartitions(), out),
        () -> rows.write().mode("overwrite").parquet(unfinished.toString()));
    Files.move(unfinished, location, StandardCopyOption.ATOMIC_MOVE);
    out.println();
  }
}
