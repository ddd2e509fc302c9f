package dev.bellows.write;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.opaque;
import static dev.bellows.testing.Tables.sales;
import static dev.bellows.write.Writes.anyOrder;
import static dev.bellows.write.Writes.atNoCost;
import static dev.bellows.write.Writes.newTableName;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.rand;
import static org.apache.spark.sql.functions.udf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.RuleFixture.Program;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.expressions.UserDefinedFunction;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterPartitionedWriteTest {
  private static final int SHOPS = 7;

  private final RuleFixture rule = RuleFixture.of(RuleName.ClusterPartitionedWrite);

  private final RuleFixture shuffling =
      rule.with("spark.sql.autoBroadcastJoinThreshold", "-1")
          .with("spark.sql.adaptive.coalescePartitions.enabled", "false");

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "csv", "json"})
  void writesOneFileForEachSmallPartition(String format) {
    String source = Folders.fresh("in").toString();
    Dataset<Row> rows = sales(Sessions.stock());
    rows.write().format(format).save(source);
    Result result =
        rule.on(
                spark -> {
                  String path = Folders.fresh("out").toString();
                  DataFrameReader reader = spark.read().format(format).schema(rows.schema());
                  reader
                      .option("mode", "FAILFAST")
                      .load(source)
                      .write()
                      .format(format)
                      .partitionBy("shop")
                      .save(path);
                  return reader.load(path);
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
                        twoShops(spark)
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
                  twoShops(spark).createOrReplaceTempView("sales");
                  for (String statement : script.formatted(table).split(";", -1)) {
                    spark.sql(statement);
                  }
                  return spark.table(table);
                })
            .applies();
    assertThat(result.frame().inputFiles()).hasSize(2);
  }

  @Test
  void splitsHotPartition() {
    Result result =
        rule.with("spark.bellows.targetFileSize", "20k")
            .with("spark.bellows.excludedRules", "SplitLargeFiles")
            .on(byShop(spark -> sales(spark).withColumn("shop", expr("if(id % 10 = 0, shop, 99)"))))
            .applies();
    assertThat(result.frame().inputFiles())
        .filteredOn(file -> !file.contains("shop=99"))
        .hasSize(SHOPS);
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
    rule.on(byShop(spark -> twoShops(spark).withColumn("shop", expr("id DIV 100"))))
        .declines(ClusterPartitionedWrite.NOT_SCATTERED);
  }

  @Test
  void leavesTheUsersLayout() {
    rule.on(byShop(spark -> twoShops(spark).sortWithinPartitions(col("id").desc()).where("id > 1")))
        .declines(WriteRewrite.USERS_LAYOUT);
    rule.on(byShop(spark -> twoShops(spark).repartition(3).withColumn("a", col("id"))))
        .declines(WriteRewrite.USERS_LAYOUT);
    rule.on(byShop(spark -> twoShops(spark).hint("rebalance"))).declines(WriteRewrite.USERS_LAYOUT);
    rule.on(
            spark -> {
              String table = newTableName();
              twoShops(spark).write().partitionBy("shop").bucketBy(2, "id").saveAsTable(table);
              return spark.table(table);
            })
        .declines(WriteRewrite.USERS_LAYOUT);
  }

  @Test
  void leavesInputThatMayHideSort() {
    rule.on(byShop(spark -> opaque(twoShops(spark)))).declines(ClusterPartitionedWrite.OPAQUE);
    rule.on(byShop(spark -> twoShops(spark).cache())).declines(ClusterPartitionedWrite.OPAQUE);
  }

  @Test
  void leavesInputThatRetryCouldChange() {
    rule.on(byShop(spark -> twoShops(spark).withColumn("shop", expr("int(rand(3) * 2)"))))
        .declines(ClusterPartitionedWrite.NOT_REPEATABLE);
  }

  @Test
  void doesNotSampleUsersChecks() {
    rule.on(byShop(spark -> twoShops(spark).where("assert_true(id < 500) IS NULL")))
        .declines(Reason.USER_CHECK);
  }

  @Test
  void servesRandomValuesAndCallsUdfOnceForEachRow() {
    List<LongAccumulator> calls = new ArrayList<>();
    rule.on(
            byShop(
                spark -> {
                  LongAccumulator counter = spark.sparkContext().longAccumulator();
                  calls.add(counter);
                  return twoShops(spark).withColumn("amount", counting(counter).apply(col("id")));
                }))
        .applies();
    assertThat(calls).extracting(LongAccumulator::value).containsExactly(400L, 400L);
    rule.on(
            byShop(
                spark ->
                    twoShops(spark)
                        .select(
                            col("*"), rand(3).as("r"), expr("monotonically_increasing_id() AS n"))))
        .applies();
  }

  @Test
  void leavesUdfThatRetryCouldChange() {
    rule.on(
            byShop(
                spark -> {
                  UserDefinedFunction udf = counting(spark.sparkContext().longAccumulator());
                  return twoShops(spark).withColumn("x", udf.asNondeterministic().apply(col("id")));
                }))
        .declines(ClusterPartitionedWrite.NOT_REPEATABLE);
  }

  @Test
  void servesJoinToSmallLookup() {
    Result result =
        rule.on(
                byShop(
                    spark ->
                        Tables.parquet(
                                spark,
                                "SELECT int(id) AS customer, int(id % 2) AS shop FROM range(0, 50, 1, 1)")
                            .join(sales(spark).drop("shop"), "customer")))
            .applies();
    assertThat(result.frame().inputFiles()).hasSize(2);
  }

  @Test
  void servesRowsThatJoinOrAggregateHasScattered() {
    Program joined = spark -> twoShops(spark).join(spark.range(0, 400, 1, 3), "id");
    assertThat(anyOrder(shuffling, joined, "shop").applies().files()).hasSize(2);
    anyOrder(shuffling.with("spark.sql.adaptive.enabled", "false"), joined, "shop")
        .declines(ClusterPartitionedWrite.NO_SAMPLE);
    Program totals =
        spark -> sales(spark).groupBy(expr("string(shop % 2) AS odd"), col("amount")).count();
    assertThat(anyOrder(shuffling, totals, "odd").applies().files()).hasSize(2);
  }

  @Test
  void samplesWithoutLookupThatIsCostlyToBroadcast() {
    Program joined =
        spark -> twoShops(spark).join(spark.range(300).selectExpr("id", "id % 2 AS x"), "id");
    assertThat(anyOrder(rule, joined, "shop").applies().files()).hasSize(2);
    anyOrder(rule, joined, "x").declines(ClusterPartitionedWrite.NO_SAMPLE);
  }

  @Test
  void leavesValuesThatDependOnTheOrderAfterShuffle() {
    Program any = spark -> twoShops(spark).dropDuplicates("id");
    anyOrder(shuffling, any, "shop").declines(ClusterPartitionedWrite.NOT_REPEATABLE);
    Program numbered =
        spark ->
            twoShops(spark).selectExpr("*", "row_number() OVER (PARTITION BY id % 9 ORDER BY id)");
    anyOrder(shuffling, numbered, "shop").declines(ClusterPartitionedWrite.NOT_REPEATABLE);
  }

  @Test
  void takesNoSampleWhereMetadataSettlesIt() {
    atNoCost(rule, spark -> sales(spark), "quarter")
        .declines(ClusterPartitionedWrite.NOT_SCATTERED);
    atNoCost(rule, spark -> twoShops(spark).withColumn("shop", expr("1")), "shop")
        .declines(ClusterPartitionedWrite.NOT_SCATTERED);
    atNoCost(shuffling, spark -> sales(spark).groupBy("shop").count(), "shop")
        .declines(ClusterPartitionedWrite.NOT_SCATTERED);
    atNoCost(rule.with("spark.sql.files.openCostInBytes", "64k"), Tables::sales, "shop")
        .declines(ClusterPartitionedWrite.FILES_ARE_FINE);
  }

  @Test
  void leavesValuesThatSortAsEqual() {
    anyOrder(rule, spark -> twoShops(spark).withColumn("shop", expr("double(shop)")), "shop")
        .declines(ClusterPartitionedWrite.INEXACT_KEYS);
  }

  @Test
  void leavesShuffleThatNoDiskCouldHold() {
    rule.with("spark.sql.files.openCostInBytes", "8000p")
        .with("spark.sql.ansi.enabled", "true")
        .onFailing(
            "BY_ZERO",
            byShop(
                spark ->
                    spark
                        .range(0, 1L << 50, 1, 2)
                        .selectExpr("id % 2 AS shop", "1 DIV (id % 9) AS fails")))
        .declines(ClusterPartitionedWrite.NO_ROOM);
  }

  @Test
  void countsRowsAndNotStoredBytes() {
    String compressible = "SELECT 0L AS a, int(id % 2) AS shop FROM range(0, 20000, 1, 2)";
    RuleFixture cheapFiles = rule.with("spark.sql.files.openCostInBytes", "256k");
    cheapFiles
        .on(byShop(spark -> Tables.parquet(spark, compressible)))
        .declines(ClusterPartitionedWrite.FILES_ARE_FINE);
    cheapFiles
        .on(byShop(spark -> twoShops(spark).withColumn("n", expr("explode(sequence(1, 50))"))))
        .declines(ClusterPartitionedWrite.FILES_ARE_FINE);
    cheapFiles.on(byShop(spark -> sales(spark).where("amount = 1 AND shop < 2"))).applies();
  }

  @Test
  void weighsEveryBranchOfUnion() {
    rule.with("spark.sql.files.openCostInBytes", "256k")
        .on(
            byShop(
                spark -> twoShops(spark).union(spark.range(0, 20000, 1, 1).selectExpr("id", "9"))))
        .declines(ClusterPartitionedWrite.FILES_ARE_FINE);
  }

  @Test
  void readsPartitionedTableByItsFolders() {
    Result result =
        rule.on(
                byShop(
                    spark -> {
                      String table = newTableName();
                      twoShops(spark)
                          .selectExpr("*", "id DIV 100 AS day")
                          .coalesce(1)
                          .write()
                          .partitionBy("day")
                          .saveAsTable(table);
                      return spark.table(table).where("day > 1");
                    }))
            .applies();
    assertThat(result.frame().inputFiles()).hasSize(2);
  }

  @Test
  void leavesSourceThatIsPartitionedByTheSameColumn() {
    String source = Folders.fresh("in").toString();
    Sessions.stock()
        .range(0, 400, 1, 1)
        .selectExpr("id", "id % 4 AS shop")
        .write()
        .partitionBy("shop")
        .parquet(source);
    Program copy = spark -> spark.read().parquet(source);
    anyOrder(rule, copy, "shop").declines(ClusterPartitionedWrite.NOT_SCATTERED);
    atNoCost(rule.with("spark.sql.files.openCostInBytes", "8k"), copy, "shop")
        .declines(ClusterPartitionedWrite.FILES_ARE_FINE);
  }

  @Test
  void leavesLayoutThatTheOptimizerRemoved() {
    rule.on(
            byShop(
                spark ->
                    spark
                        .range(0, 400, 1, 2)
                        .sortWithinPartitions("id")
                        .withColumn("shop", expr("id % 2"))))
        .declines(WriteRewrite.USERS_LAYOUT);
    rule.on(byShop(spark -> twoShops(spark).limit(1000))).declines(WriteRewrite.USERS_LAYOUT);
  }

  @Test
  void badRowFailsTheWriteAsOnStock() {
    rule.with("spark.sql.ansi.enabled", "true")
        .onFailing(
            "BY_ZERO", byShop(spark -> twoShops(spark).withColumn("shop", expr("7 DIV shop"))));
  }

  @Test
  void ignoredWriteRunsNoQuery() {
    rule.with("spark.sql.ansi.enabled", "true")
        .on(
            spark -> {
              String path = Folders.fresh("out").toString();
              customers(spark).write().parquet(path);
              twoShops(spark)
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
              twoShops(spark).coalesce(1).write().partitionBy("shop").parquet(path);
              Dataset<Row> update =
                  twoShops(spark).where("id % 4 = 0").selectExpr("id", "int(id % 8) AS shop");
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
              twoShops(spark).createOrReplaceTempView("sales");
              spark.sql(
                  "CREATE TABLE "
                      + table
                      + " (id LONG, shop INT) USING parquet PARTITIONED BY (shop)");
              String explain = "EXPLAIN INSERT INTO " + table + " SELECT id, shop FROM sales";
              assertThat(Writes.jobsOf(spark, () -> spark.sql(explain).collect())).isEmpty();
              return spark.table(table);
            })
        .doesNotApply();
  }

  @Test
  void needsEnoughInputButNoAdaptiveExecution() {
    rule.with("spark.sql.adaptive.enabled", "false")
        .on(byShop(ClusterPartitionedWriteTest::twoShops))
        .applies();
    rule.with("spark.bellows.minBytes", "16m")
        .on(byShop(ClusterPartitionedWriteTest::twoShops))
        .declines(Reason.BELOW_FLOOR);
  }

  /** Two tasks, each with rows of both shops. */
  private static Dataset<Row> twoShops(SparkSession spark) {
    return spark.range(0, 400, 1, 2).selectExpr("id", "int(id % 2) AS shop");
  }

  private static UserDefinedFunction counting(LongAccumulator calls) {
    UDF1<Long, Long> identity =
        value -> {
          calls.add(1);
          return value;
        };
    return udf(identity, DataTypes.LongType);
  }

  /** Writes the rows partitioned by shop, and reads them back. */
  private static Program byShop(Program rows) {
    return (SparkSession spark) -> {
      String path = Folders.fresh("out").toString();
      Dataset<Row> written = rows.apply(spark);
      written.write().partitionBy("shop").parquet(path);
      return spark.read().schema(written.schema()).parquet(path);
    };
  }
}
