package dev.bellows.integration;

import static org.apache.commons.lang3.reflect.MethodUtils.invokeMethod;
import static org.apache.commons.lang3.reflect.MethodUtils.invokeStaticMethod;
import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.catalyst.Scala;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The life of a Delta and of an Iceberg table, with Bellows before and after their extension. */
class TableFormatsIT {
  private static final long TWO_QUARTERS = 10_000;

  private static Application application;

  enum Format {
    DELTA("io.delta.sql.DeltaSparkSessionExtension", "sales") {
      @Override
      void configure(SparkSession spark) {
        spark
            .conf()
            .set(
                "spark.sql.catalog.spark_catalog",
                "org.apache.spark.sql.delta.catalog.DeltaCatalog");
      }

      @Override
      String firstVersion(SparkSession spark) {
        return "0";
      }

      /** Delta's own API takes the analyzed plan of the source, and so meets a folded chain. */
      @Override
      void upsert(Dataset<Row> changes) throws Exception {
        Object target =
            invokeStaticMethod(
                Class.forName("io.delta.tables.DeltaTable"),
                "forName",
                changes.sparkSession(),
                table);
        Object merge = invokeMethod(target, "merge", changes.as("c"), "sales.id = c.id");
        for (String call : List.of("whenMatched", "updateAll", "whenNotMatched", "insertAll")) {
          merge = invokeMethod(merge, call);
        }
        invokeMethod(merge, "execute");
      }
    },

    ICEBERG("org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions", "lake.db.sales") {
      @Override
      void configure(SparkSession spark) {
        spark.conf().set("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog");
        spark.conf().set("spark.sql.catalog.lake.type", "hadoop");
        spark.conf().set("spark.sql.catalog.lake.warehouse", Folders.fresh("lake").toString());
      }

      @Override
      String firstVersion(SparkSession spark) {
        return spark
            .table(table + ".snapshots")
            .where("parent_id IS NULL")
            .head()
            .getAs("snapshot_id")
            .toString();
      }

      @Override
      void upsert(Dataset<Row> changes) {
        changes.createOrReplaceTempView("changes");
        changes
            .sparkSession()
            .sql(
                """
                MERGE INTO %s t USING changes c ON t.id = c.id
                WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""
                    .formatted(table));
      }
    };

    final String extension;
    final String table;

    Format(String extension, String table) {
      this.extension = extension;
      this.table = table;
    }

    abstract void configure(SparkSession spark);

    abstract String firstVersion(SparkSession spark);

    abstract void upsert(Dataset<Row> changes) throws Exception;
  }

  @BeforeAll
  static void start() {
    Workload.learnStockAnswers();
    application = new Application(Map.of("spark.databricks.delta.snapshotPartitions", "1"));
  }

  @AfterAll
  static void stop() {
    application.close();
  }

  @ParameterizedTest
  @EnumSource
  void givesTheAnswersOfStockSpark(Format format) throws Exception {
    SparkSession stock = application.session(format.extension);
    List<Answer> expected = life(format, stock);
    for (SparkSession spark :
        List.of(
            application.session(Application.BELLOWS, format.extension),
            application.session(format.extension, Application.BELLOWS))) {
      assertThat(life(format, spark)).isEqualTo(expected);
      assertSkipsByJoinKeys(format, stock, spark);
      assertThat(Report.of(spark).failed()).isEmpty();
      assertThat(Report.of(spark).applied())
          .contains("FoldColumnChain", "PushKeyFilterThroughFullJoin")
          .containsAll(Workload.LOOKUP.rules());
    }
  }

  private static void assertSkipsByJoinKeys(Format format, SparkSession stock, SparkSession spark) {
    // Stock Spark prunes partitions by a lookup that it sees filtered, and that must survive.
    Function<Shop, Dataset<Row>> filtered =
        shop -> shop.days().where("week = 2").selectExpr("int(day / 25) AS quarter").distinct();
    assertThat(rowsRead(format, spark, filtered))
        .isEqualTo(rowsRead(format, stock, filtered))
        .isLessThan(TWO_QUARTERS);

    // Iceberg would print the keys in its scan's description, so it is given none.
    if (format == Format.DELTA) {
      assertSkipsMore(
          format, stock, spark, shop -> shop.spark().sql("VALUES 0 AS lookup(quarter)"));
      assertSkipsMore(format, stock, spark, shop -> shop.days().where("week = 2"));
    }
  }

  private static void assertSkipsMore(
      Format format, SparkSession stock, SparkSession spark, Function<Shop, Dataset<Row>> lookup) {
    assertThat(rowsRead(format, spark, lookup)).isLessThan(TWO_QUARTERS);
    assertThat(rowsRead(format, stock, lookup)).isGreaterThan(TWO_QUARTERS);
  }

  /** From the table, when it is joined on the lookup's first column. */
  private static long rowsRead(
      Format format, SparkSession spark, Function<Shop, Dataset<Row>> lookups) {
    SparkSession.setActiveSession(spark);
    Dataset<Row> lookup = lookups.apply(Shop.in(spark));
    Dataset<Row> joined = spark.table(format.table).join(lookup, lookup.columns()[0]).select("id");
    assertThat(joined.collectAsList()).isNotEmpty();

    return Result.executed(joined, SparkPlan.class).stream()
        .filter(node -> node.children().isEmpty() && node.metrics().contains("numOutputRows"))
        .mapToLong(scan -> scan.metrics().apply("numOutputRows").value())
        .max()
        .orElseThrow();
  }

  private static List<Answer> life(Format format, SparkSession spark) throws Exception {
    SparkSession.setActiveSession(spark);
    format.configure(spark);
    Shop shop = Shop.in(spark);
    String table = format.table;
    List<Answer> answers = new ArrayList<>();

    Workload.chain(shop.sales())
        .writeTo(table)
        .using(format.name().toLowerCase(Locale.ROOT))
        .partitionedBy(col("quarter"), Scala.seq(List.of()))
        // Deleted rows stay in their files, and a reader that skips must still drop the right ones.
        .tableProperty("delta.enableDeletionVectors", "true")
        .tableProperty("write.delete.mode", "merge-on-read")
        .tableProperty("delta.columnMapping.mode", "name")
        .create();
    Dataset<Row> changes =
        shop.sales()
            .where("day > 90")
            .join(shop.lookup().where("city = 'city3'"), "customer", "semi")
            .withColumn("id", col("id").plus(500));
    format.upsert(Workload.chain(changes));
    spark.sql("UPDATE %s SET amount = -amount WHERE shop = 1 AND day < 23".formatted(table));
    spark.sql("DELETE FROM %s WHERE shop = 2 AND day < 23".formatted(table));

    Dataset<Row> sales = spark.table(table);
    answers.add(Answer.of(Workload.chain(sales).drop("quarter").where("quarter IN (0, 3)")));
    answers.add(
        Answer.of(
            spark.sql(
                "SELECT * FROM %s VERSION AS OF %s WHERE day IN (0, 99)"
                    .formatted(table, format.firstVersion(spark)))));
    answers.add(Answer.of(Workload.totalsByCity(sales, shop)));
    answers.add(Answer.of(Workload.oneWeek(sales, shop)));
    answers.add(Answer.of(sales.join(spark.sql("VALUES 0, 1, 3, NULL AS q(quarter)"), "quarter")));
    answers.add(Answer.of(sales.join(shop.customers(), "customer", "full").where("customer < 0")));
    return answers;
  }
}
