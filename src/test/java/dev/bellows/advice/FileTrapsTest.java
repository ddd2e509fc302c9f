package dev.bellows.advice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Sessions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileTrapsTest extends AdviceFixture {
  /** 50 days, one small file each. */
  private static final String BY_DAY = freshPath();

  private static final SparkSession WRITER = Sessions.bellows();

  @BeforeAll
  static void writeDays() {
    days(WRITER).write().partitionBy("day").parquet(BY_DAY);
  }

  @Test
  void partitionByManyValues() {
    assertThat(
            WRITER
                .sql("SELECT * FROM bellows_report() WHERE rule = 'partition-cardinality'")
                .collectAsList())
        .singleElement()
        .asString()
        .contains("partitioned by day", "50 files in 50 folders", "sortWithinPartitions(\"day\")");
  }

  @Test
  void partitionByFewValues() {
    days(spark).selectExpr("*", "day % 2 AS half").write().partitionBy("half").parquet(freshPath());
    isSilentOn("partition-cardinality");
  }

  @ParameterizedTest
  @ValueSource(strings = {"id % 50 = 7", "day = 7 OR id > 3"})
  void filterThatCannotPrune(String condition) {
    run(spark.read().parquet(BY_DAY).where(condition));
    advises("no-partition-pruning").contains("all 50 partitions", "col(\"day\")");
  }

  @Test
  void filterThatPrunesOrKeepsMostRows() {
    Dataset<Row> days = spark.read().parquet(BY_DAY);
    run(days.where("day < 9 AND id % 50 = 7"));
    run(days.where("id > 3"));
    isSilentOn("no-partition-pruning");
  }

  @Test
  void scanOfManySmallFilesNamesNoPartition() {
    run(spark.read().parquet(BY_DAY + "/*/*.parquet"));
    advises("small-input-files")
        .contains("scan of file:" + BY_DAY + " |", "50 files")
        .doesNotContain("day=");
  }

  @Test
  void scanOfFewFiles() {
    run(sales());
    isSilentOn("small-input-files");
  }

  @ParameterizedTest
  @ValueSource(strings = {"CSV", "JSON"})
  void writeOfText(String format) {
    days(spark).write().format(format).save(freshPath());
    advises("text-output").contains("1 file of " + format, "df.write.parquet");
  }

  @Test
  void writeOfParquet() {
    days(spark).write().parquet(freshPath());
    isSilentOn("text-output");
  }

  private static Dataset<Row> days(SparkSession spark) {
    return spark.range(0, 1000, 1, 1).selectExpr("id", "id % 50 AS day");
  }
}
