package dev.bellows.write;

import static dev.bellows.write.Writes.newTableName;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.io.File;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each way to write reaches the rules. */
class WriteCommandsTest {
  private final RuleFixture rule = Writes.fixture(RuleName.MergeWriteTasks);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT OVERWRITE DIRECTORY '%2$s' USING csv SELECT * FROM sales",
        "CREATE TABLE %1$s USING csv LOCATION '%2$s' AS SELECT * FROM sales",
        "CREATE TABLE %1$s (id LONG, shop INT) USING csv PARTITIONED BY (shop) LOCATION '%2$s';"
            + "INSERT OVERWRITE %1$s PARTITION (shop = 1) SELECT id FROM sales"
      })
  void mergesForSql(String script) {
    Writes write =
        Writes.of(
            rule,
            (spark, path) -> {
              Tables.sales(spark).createOrReplaceTempView("sales");
              run(spark, script.formatted(newTableName(), path));
            });
    assertThat(write.applies().files()).hasSize(2);
  }

  @Test
  void mergesForSaveAsTableAndInsertInto() {
    Writes write =
        Writes.of(
            rule,
            (spark, path) -> {
              String table = newTableName();
              Tables.sales(spark).write().format("csv").option("path", path).saveAsTable(table);
              Tables.sales(spark).write().insertInto(table);
            });
    assertThat(write.files()).hasSize(2 + 2);
  }

  @Test
  void mergesInForeachBatchAndLeavesStreamingSinks() throws Exception {
    SparkSession spark = session(Sessions.bellows());
    Dataset<Row> table = Writes.splits(spark);
    Dataset<Row> stream =
        spark
            .readStream()
            .schema(table.schema())
            .parquet(new File(URI.create(table.inputFiles()[0])).getParent());
    String batches = Folders.fresh("out").toString();
    String sink = Folders.fresh("out").toString();
    VoidFunction2<Dataset<Row>, Long> write =
        (rows, id) -> rows.write().mode("append").csv(batches);
    for (DataStreamWriter<Row> writer :
        List.of(
            stream.writeStream().foreachBatch(write),
            stream.writeStream().format("csv").option("path", sink))) {
      writer
          .option("checkpointLocation", Folders.fresh("checkpoint").toString())
          .trigger(Trigger.AvailableNow())
          .start()
          .awaitTermination();
    }
    assertThat(Writes.filesIn(Path.of(sink))).hasSize(Writes.SPLITS);
    assertThat(Writes.filesIn(Path.of(batches))).hasSizeLessThan(Writes.SPLITS / 2);
    assertThat(Writes.lines(Path.of(batches)).toList())
        .isEqualTo(Writes.lines(Path.of(sink)).toList());
  }

  /** Only on Bellows, since a second metastore would take as long again to start. */
  @Test
  void servesHiveTablesAndDirectories() {
    Path home = Folders.fresh("hive");
    SparkSession.clearActiveSession();
    SparkSession spark =
        session(
            SparkSession.builder()
                .withExtensions(new dev.bellows.BellowsExtensions())
                .enableHiveSupport()
                .config("spark.sql.warehouse.dir", home.toString())
                .config("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:writes;create=true")
                .config("hive.exec.scratchdir", Folders.fresh("scratch").toString())
                .config("hive.exec.dynamic.partition.mode", "nonstrict")
                .getOrCreate());
    try {
      Tables.sales(spark).createOrReplaceTempView("sales");
      run(
          spark,
          """
          CREATE TABLE shops (id LONG) PARTITIONED BY (shop INT) STORED AS TEXTFILE;
          INSERT INTO shops SELECT id, shop %% 2 FROM sales;
          INSERT OVERWRITE DIRECTORY '%s' STORED AS TEXTFILE SELECT id FROM sales;
          SET spark.bellows.targetFileSize=16k;
          CREATE TABLE ids STORED AS TEXTFILE AS SELECT id FROM range(0, 20000, 1, 1)"""
              .formatted(home.resolve("folder")));
      assertThat(Writes.filesIn(home.resolve("shops"))).hasSize(2);
      assertThat(Writes.filesIn(home.resolve("folder"))).hasSize(2);
      assertThat(Writes.filesIn(home.resolve("ids"))).hasSizeBetween(6, 8);
      for (String output : List.of("shops", "folder", "ids")) {
        assertThat(Writes.lines(home.resolve(output)).toList())
            .hasSize(20000)
            .doesNotHaveDuplicates();
      }
    } finally {
      SparkSession.clearActiveSession();
      SparkSession.clearDefaultSession();
    }
  }

  private static SparkSession session(SparkSession spark) {
    Writes.SETTINGS.forEach(spark.conf()::set);
    spark.conf().set("spark.bellows.minBytes", "0");
    return spark;
  }

  private static void run(SparkSession spark, String script) {
    for (String statement : script.split(";", -1)) {
      spark.sql(statement);
    }
  }
}
