package dev.bellows.write;

import static dev.bellows.write.Writes.anyOrder;
import static dev.bellows.write.Writes.inOrder;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.RuleFixture;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SplitLargeFilesTest {
  private static final long TARGET = 64 * 1024;

  private final RuleFixture rule =
      Writes.fixture(RuleName.SplitLargeFiles).with("spark.bellows.targetFileSize", "64k");

  @ParameterizedTest
  @CsvSource({
    "parquet, snappy, 0, 12000",
    "parquet, snappy, 300, 9000",
    "orc, zlib, 0, 20000",
    "orc, zlib, 300, 18000",
    "csv, none, 0, 12000",
    "json, gzip, 300, 16000"
  })
  void aimsAtTheTargetInEachFormat(String format, String codec, int padding, int rows) {
    List<Path> outputs = new ArrayList<>();
    rule.on(
            spark -> {
              Path path = Folders.fresh("out");
              outputs.add(path);
              Dataset<Row> data =
                  spark
                      .range(0, rows, 1, 1)
                      .selectExpr("md5(string(id)) || space(" + padding + ") AS s");
              data.write().format(format).option("compression", codec).save(path.toString());
              return spark
                  .read()
                  .schema(data.schema())
                  .format(format)
                  .load(path.toString())
                  .selectExpr("count(*)", "sum(hash(s))");
            })
        .applies();
    List<File> files = Writes.filesIn(outputs.get(1));
    assertThat(Writes.filesIn(outputs.get(0))).hasSize(1);
    assertThat(files.subList(0, files.size() - 1))
        .hasSizeGreaterThan(2)
        .allSatisfy(file -> assertThat(file.length()).isBetween(TARGET / 2, TARGET * 3 / 2));
  }

  @Test
  void cutsSortedRowsInOrder() {
    Writes sorted = inOrder(rule, spark -> hashes(spark).sortWithinPartitions("s")).applies();
    assertThat(sorted.files()).hasSizeGreaterThan(2);
  }

  @Test
  void cutsOnlyTheLargePartition() {
    Writes hot =
        anyOrder(
            rule, spark -> hashes(spark).withColumn("k", expr("if(id % 100 < 2, id % 2, 9)")), "k");
    assertThat(hot.applies().files())
        .filteredOn(file -> !file.getParent().endsWith("k=9"))
        .hasSize(2);
    assertThat(hot.files()).hasSizeGreaterThan(4);
  }

  @Test
  void leavesFileThatIsLittleOverTheTarget() {
    Writes one = inOrder(rule, spark -> hashes(spark).where("id < 1900"));
    one.result().doesNotApply();
    assertThat(one.files()).singleElement().matches(file -> file.length() > TARGET);
  }

  @Test
  void leavesTheUsersChoices() {
    assertThat(
            inOrder(rule, spark -> hashes(spark).repartition(1))
                .declines(WriteRewrite.USERS_LAYOUT)
                .files())
        .hasSize(1);
    Writes limited =
        Writes.of(
            rule,
            (spark, path) -> hashes(spark).write().option("maxrecordsperfile", 5000).csv(path));
    assertThat(limited.declines(SplitLargeFiles.USERS_LIMIT).files()).hasSize(2);
    inOrder(
            rule.with("mapreduce.fileoutputcommitter.algorithm.version", "2"),
            SplitLargeFilesTest::hashes)
        .declines(SplitLargeFiles.UNSAFE_COMMIT);
  }

  @Test
  void doesNotProbeOtherFormats() {
    Writes.of(
            rule,
            (spark, path) -> hashes(spark).write().format(OwnFormat.class.getName()).save(path))
        .declines(SplitLargeFiles.UNKNOWN_FORMAT);
  }

  public static final class OwnFormat extends JsonFileFormat {}

  /** One task, with about 230 KB of text. */
  private static Dataset<Row> hashes(SparkSession spark) {
    return spark.range(0, 6000, 1, 1).selectExpr("id", "md5(string(id)) AS s");
  }
}
