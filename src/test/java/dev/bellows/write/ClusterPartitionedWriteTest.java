package dev.bellows.write;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.opaque;
import static dev.bellows.testing.Tables.sales;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.RuleFixture.Program;
import dev.bellows.testing.Tables;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterPartitionedWriteTest {
  private static final int SHOPS = 7;

  private final RuleFixture rule = RuleFixture.of(RuleName.ClusterPartitionedWrite);

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "csv", "json"})
  void writesOneFileForEachSmallPartition(String format) {
    Result result =
        rule.on(
                spark -> {
                  String path = Folders.fresh("out").toString();
                  sales(spark).write().format(format).partitionBy("shop").save(path);
                  return spark.read().format(format).load(path);
                })
            .applies();
    assertThat(result.frame().inputFiles()).hasSize(SHOPS);
    assertThat(result.stockFrame().inputFiles()).hasSizeGreaterThanOrEqualTo(2 * SHOPS);
  }

  @Test
  void servesComputedKeysWithNullAndEmptyValues() {
    Result result =
        rule.on(
                byShop(
                    spark ->
                        sales(spark)
                            .withColumn("shop", expr("elt(int(id % 3) + 1, 'a', '', NULL)"))))
            .applies();
    assertThat(result.frame().inputFiles().length).isLessThanOrEqualTo(3);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE TABLE %1$s USING parquet PARTITIONED BY (shop) AS SELECT id, shop FROM sales",
        "CREATE TABLE %1$s (id LONG, shop INT) USING parquet PARTITIONED BY (shop);"
            + "INSERT INTO %1$s SELECT id, shop FROM sales",
        "CREATE TABLE %1$s (id LONG, y INT, shop INT) USING parquet PARTITIONED BY (y, shop);"
            + "INSERT OVERWRITE %1$s PARTITION (y = 1, shop) SELECT id, shop FROM sales"
      })
  void servesTables(String script) {
    Result result =
        rule.on(
                spark -> {
                  String table = newTableName();
                  sales(spark).createOrReplaceTempView("sales");
                  for (String statement : script.formatted(table).split(";", -1)) {
                    spark.sql(statement);
                  }
                  return spark.table(table);
                })
            .applies();
    assertThat(result.frame().inputFiles()).hasSize(SHOPS);
  }

  @Test
  void splitsHotPartition() {
    Result result =
        rule.with("spark.bellows.targetFileSize", "20k")
            .on(byShop(spark -> sales(spark).withColumn("shop", expr("if(id % 10 = 0, shop, 99)"))))
            .applies();
    assertThat(result.frame().inputFiles())
        .filteredOn(file -> file.contains("shop=99"))
        .hasSizeGreaterThan(1);
  }

  @Test
  void keepsMaxRecordsPerFile() {
    Result result =
        rule.with("spark.sql.files.maxRecordsPerFile", "1500").on(byShop(Tables::sales)).applies();
    assertThat(result.frame().inputFiles()).hasSize(2 * SHOPS);
  }

  @Test
  void leavesRowsThatAreAlreadyGrouped() {
    rule.on(byShop(spark -> sales(spark).withColumn("shop", expr("id DIV 1000"))))
        .declines(ClusterPartitionedWrite.NOT_SCATTERED);
    rule.on(byShop(spark -> sales(spark).withColumn("shop", expr("1"))))
        .declines(ClusterPartitionedWrite.NOT_SCATTERED);
  }

  @Test
  void leavesFilesThatAreLargeEnough() {
    rule.with("spark.sql.files.openCostInBytes", "1k")
        .on(byShop(Tables::sales))
        .declines(ClusterPartitionedWrite.FILES_ARE_FINE);
  }

  @Test
  void leavesTheUsersLayout() {
    rule.on(byShop(spark -> sales(spark).sortWithinPartitions("amount").where("id > 1")))
        .declines(WriteInput.USERS_LAYOUT);
    rule.on(byShop(spark -> sales(spark).repartition(3).drop("amount")))
        .declines(WriteInput.USERS_LAYOUT);
    rule.on(byShop(spark -> sales(spark).hint("rebalance"))).declines(WriteInput.USERS_LAYOUT);
    rule.on(
            spark -> {
              String table = newTableName();
              sales(spark).write().partitionBy("shop").bucketBy(2, "id").saveAsTable(table);
              return spark.table(table);
            })
        .declines(WriteInput.USERS_LAYOUT);
  }

  @Test
  void leavesInputThatMayHideSort() {
    rule.on(byShop(spark -> opaque(sales(spark)))).declines(WriteInput.OPAQUE);
    rule.on(byShop(spark -> sales(spark).sortWithinPartitions("amount").cache()))
        .declines(WriteInput.OPAQUE);
  }

  @Test
  void leavesInputThatRetryCouldChange() {
    rule.on(byShop(spark -> sales(spark).withColumn("shop", expr("int(rand(3) * 4)"))))
        .declines(WriteInput.NOT_REPEATABLE);
  }

  @Test
  void doesNotSampleUsersChecks() {
    rule.on(byShop(spark -> sales(spark).where("assert_true(amount < 200) IS NULL")))
        .declines(Reason.USER_CHECK);
  }

  @Test
  void doesNotSampleJoins() {
    rule.on(byShop(spark -> sales(spark).join(customers(spark), "customer")))
        .declines(WriteInput.NOT_ONE_STAGE);
  }

  @Test
  void badRowFailsTheWriteAsOnStock() {
    rule.with("spark.sql.ansi.enabled", "true")
        .onFailing("BY_ZERO", byShop(spark -> sales(spark).withColumn("shop", expr("7 DIV shop"))));
  }

  @Test
  void ignoredWriteRunsNoQuery() {
    rule.with("spark.sql.ansi.enabled", "true")
        .on(
            spark -> {
              String path = Folders.fresh("out").toString();
              customers(spark).write().parquet(path);
              sales(spark)
                  .withColumn("x", expr("1 / shop"))
                  .write()
                  .mode("ignore")
                  .partitionBy("shop")
                  .parquet(path);
              return spark.read().parquet(path);
            })
        .declines(ClusterPartitionedWrite.MAY_NOT_RUN);
  }

  @Test
  void dynamicOverwriteKeepsOtherPartitions() {
    rule.with("spark.sql.sources.partitionOverwriteMode", "dynamic")
        .on(
            spark -> {
              String path = Folders.fresh("out").toString();
              sales(spark).coalesce(1).write().partitionBy("shop").parquet(path);
              Dataset<Row> update = sales(spark).where("shop < 3").withColumn("amount", col("id"));
              update.write().mode("overwrite").partitionBy("shop").parquet(path);
              return spark.read().parquet(path);
            })
        .applies();
  }

  @Test
  void explainRunsNoJob() {
    rule.on(
            spark -> {
              String table = newTableName();
              sales(spark).createOrReplaceTempView("sales");
              spark.sql(
                  "CREATE TABLE "
                      + table
                      + " (id LONG, shop INT) USING parquet PARTITIONED BY (shop)");
              spark.sparkContext().setJobGroup(table, "explain", false);
              spark.sql("EXPLAIN INSERT INTO " + table + " SELECT id, shop FROM sales").collect();
              spark.sparkContext().clearJobGroup();
              assertThat(spark.sparkContext().statusTracker().getJobIdsForGroup(table)).isEmpty();
              return spark.table(table);
            })
        .declines(ClusterPartitionedWrite.NOT_RUNNING);
  }

  @Test
  void needsAdaptiveExecutionAndEnoughInput() {
    rule.with("spark.sql.adaptive.enabled", "false")
        .on(byShop(Tables::sales))
        .declines(Reason.ADAPTIVE_OFF);
    rule.with("spark.bellows.minBytes", "16m")
        .on(byShop(Tables::sales))
        .declines(Reason.BELOW_FLOOR);
  }

  /** Writes the rows partitioned by shop, and reads them back. */
  private static Program byShop(Program rows) {
    return (SparkSession spark) -> {
      String path = Folders.fresh("out").toString();
      rows.apply(spark).write().partitionBy("shop").parquet(path);
      return spark.read().parquet(path);
    };
  }

  private static String newTableName() {
    return "t" + UUID.randomUUID().toString().replace("-", "");
  }
}
