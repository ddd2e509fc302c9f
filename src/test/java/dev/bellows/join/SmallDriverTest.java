package dev.bellows.join;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.BellowsExtensions;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.FileUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** Runs in a JVM of its own, with a heap of 1 GB and tasks that are retried. */
class SmallDriverTest {
  @Test
  void joinsWhatWouldFillTheHeapAndSurvivesRetries() throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-Xmx1g", "-cp", System.getProperty("java.class.path")));
    command.add(SmallDriverTest.class.getName());
    Path log = Folders.fresh("driver.log");
    Process driver =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      assertThat(driver.waitFor(4, TimeUnit.MINUTES)).isTrue();
      assertThat(driver.exitValue()).as(Files.readString(log)).isZero();
    } finally {
      driver.destroyForcibly();
    }
  }

  public static void main(String[] args) throws IOException {
    try (SparkSession spark =
        SparkSession.builder()
            .master("local[2, 2]")
            .withExtensions(new BellowsExtensions())
            .config("spark.ui.enabled", "false")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.sql.shuffle.partitions", "32")
            .config("spark.sql.warehouse.dir", Folders.fresh("warehouse").toString())
            .getOrCreate()) {
      joinsFileThatExpandsToOneAndAHalfGigabytes(spark);
      retriedLookupGivesEachRowOnce(spark);
    }
  }

  private static void joinsFileThatExpandsToOneAndAHalfGigabytes(SparkSession spark) {
    Path file = Folders.fresh("compressed");
    spark
        .range(0, 150_000, 1, 2)
        .selectExpr("id AS k", "repeat('x', 10000) AS text")
        .write()
        .parquet(file.toString());
    assertThat(FileUtils.sizeOfDirectory(file.toFile())).isLessThan(10_000_000);
    Row total =
        spark
            .range(1_500_000)
            .toDF("k")
            .join(spark.read().parquet(file.toString()), "k", "left")
            .selectExpr("count(*)", "sum(octet_length(text))")
            .first();
    assertThat(total).isEqualTo(RowFactory.create(1_500_000L, 1_500_000_000L));
  }

  private static void retriedLookupGivesEachRowOnce(SparkSession spark) {
    Dataset<Row> keys = spark.range(0, 100, 1, 2).toDF("k");
    JavaRDD<Row> failingOnce =
        keys.javaRDD()
            .map(
                row -> {
                  if (row.getLong(0) == 70 && TaskContext.get().attemptNumber() == 0) {
                    throw new IOException("The first attempt fails halfway");
                  }
                  return row;
                });
    Dataset<Row> joined =
        spark
            .range(3_000_000)
            .toDF("k")
            .join(spark.createDataFrame(failingOnce, keys.schema()), "k");
    assertThat(joined.collectAsList()).hasSize(100).doesNotHaveDuplicates();
    assertThat(Result.shuffledRows(joined)).isEqualTo(100);
  }
}
