package dev.bellows.join;

import static dev.bellows.join.JoinTables.assertShufflesAtMost;
import static dev.bellows.join.JoinTables.lookup;
import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.opaque;
import static dev.bellows.testing.Tables.sales;
import static org.apache.spark.sql.functions.expr;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import java.util.List;
import java.util.Properties;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every kind of side that stock Spark cannot size is broadcast before the large side moves. */
class LookupKindsTest {
  private final RuleFixture rule = JoinTables.fixture(RuleName.BroadcastMeasuredLookup);

  @Test
  void databaseTable() {
    String url = "jdbc:h2:mem:lookups;DB_CLOSE_DELAY=-1";
    customers(Sessions.stock()).write().jdbc(url, "customers", new Properties());
    assertShufflesAtMost(
        500,
        rule.on(
            spark ->
                sales(spark)
                    .join(spark.read().jdbc(url, "customers", new Properties()), "customer")));
  }

  @ParameterizedTest
  @CsvSource({"csv, csv", "json, ''"})
  void textFileWithColumnsThatAreNotUsed(String format, String sourcesOfVersionOne) {
    String path = Folders.fresh(format).toString();
    Dataset<Row> wide = customers(Sessions.stock()).withColumn("note", expr("repeat('x', 100)"));
    wide.write().format(format).save(path);
    assertShufflesAtMost(
        500,
        rule.with("spark.sql.autoBroadcastJoinThreshold", "20k")
            .with("spark.sql.sources.useV1SourceList", "parquet," + sourcesOfVersionOne)
            .on(
                spark ->
                    sales(spark)
                        .join(
                            spark
                                .read()
                                .format(format)
                                .schema(wide.schema())
                                .load(path)
                                .drop("note"),
                            "customer",
                            "left")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id AS customer, amount AS a, shop AS b FROM t WHERE customer = 7",
        "SELECT customer, sum(amount) AS a, max(id) AS b, min(shop) AS c FROM t GROUP BY customer",
        "SELECT DISTINCT customer, shop > 3 AS a, amount < 0 AS b, id < 0 AS c FROM t",
      })
  void largeTableThatShrinks(String query) {
    assertShufflesAtMost(
        6000,
        rule.with("spark.sql.adaptive.autoBroadcastJoinThreshold", "300k")
            .on(
                spark -> {
                  sales(spark).createOrReplaceTempView("t");
                  return sales(spark).join(spark.sql(query), "customer");
                }));
  }

  @Test
  void deduplicatedSide() {
    assertShufflesAtMost(
        500,
        rule.on(
            spark ->
                sales(spark)
                    .join(
                        lookup(spark)
                            .withColumn(
                                "n",
                                expr("row_number() OVER (PARTITION BY customer ORDER BY city)"))
                            .where("n = 1"),
                        "customer")));
    assertShufflesAtMost(
        500,
        rule.on(spark -> sales(spark).join(lookup(spark).dropDuplicates("customer"), "customer")));
  }

  @Test
  void catalogTableWithoutStatisticsAsTheLookup() {
    assertShufflesAtMost(
        1000,
        rule.on(
            spark ->
                sales(spark)
                    .select("id", "amount")
                    .join(JoinTables.salesInCatalog(spark).where("customer = 7"), "id", "left")));
  }

  @Test
  void catalogTableWithoutStatisticsAsTheLargeSide() {
    assertShufflesAtMost(
        500, rule.on(spark -> JoinTables.salesInCatalog(spark).join(lookup(spark), "customer")));
  }

  @Test
  void cachedFrameWhoseEstimateIsAProduct() {
    assertShufflesAtMost(
        500,
        RuleFixture.of(RuleName.RunLookupFirst)
            .with("spark.sql.autoBroadcastJoinThreshold", "1k")
            .with("spark.sql.adaptive.autoBroadcastJoinThreshold", "30k")
            .on(
                spark ->
                    sales(spark)
                        .join(
                            customers(spark)
                                .join(spark.range(500).toDF("customer"), "customer")
                                .cache(),
                            "customer")));
  }

  @Test
  void lookupThatIsAJoin() {
    assertShufflesAtMost(
        1100,
        rule.on(
            spark -> {
              Dataset<Row> cities =
                  opaque(spark.range(9).selectExpr("'city' || id AS city", "id AS n"));
              return sales(spark).join(lookup(spark).join(cities, "city"), "customer");
            }));
  }

  @Test
  void lookupThatIsAJoinOnTheSameKey() {
    assertShufflesAtMost(
        1500,
        rule.on(
            spark -> {
              Dataset<Row> ranks =
                  opaque(spark.range(300).selectExpr("int(id) AS customer", "id AS rank"));
              return sales(spark).join(lookup(spark).join(ranks, "customer"), "customer");
            }));
  }

  @Test
  void lookupsOnOneKey() {
    assertShufflesAtMost(
        1100,
        rule.on(
            spark ->
                JoinTables.joined(spark)
                    .join(
                        opaque(spark.range(300).selectExpr("int(id) AS customer")),
                        "customer",
                        "left")
                    .join(
                        opaque(spark.range(200).selectExpr("int(id) AS customer")),
                        "customer",
                        "anti")));
  }

  @Test
  void lookupsMadeOfObjects() {
    assertShufflesAtMost(
        20,
        rule.on(
            spark -> {
              Dataset<Row> numbers =
                  spark
                      .createDataset(
                          JavaSparkContext.fromSparkContext(spark.sparkContext())
                              .parallelize(List.of(1, 2, 3), 1)
                              .rdd(),
                          Encoders.INT())
                      .toDF();
              return sales(spark)
                  .join(numbers.toDF("shop"), "shop")
                  .join(numbers.toDF("amount"), "amount");
            }));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT (SELECT sum(amount) FROM sales JOIN lookup USING (customer))",
        "SELECT id FROM sales WHERE customer IN (SELECT customer FROM lookup)",
        "SELECT id FROM sales s WHERE shop = 1 OR EXISTS (SELECT 1 FROM lookup WHERE customer = s.customer)",
        "SELECT customer, sum(amount) FROM sales JOIN lookup USING (customer) GROUP BY customer"
      })
  void inSql(String query) {
    assertShufflesAtMost(
        2000,
        rule.on(
            spark -> {
              sales(spark).createOrReplaceTempView("sales");
              lookup(spark).createOrReplaceTempView("lookup");
              return spark.sql(query);
            }));
  }

  @Test
  void underAWrite() {
    rule.on(
            spark -> {
              String path = Folders.fresh("joined").toString();
              JoinTables.joined(spark).write().parquet(path);
              return spark.read().parquet(path);
            })
        .applies();
  }

  @Test
  void underACache() {
    rule.on(spark -> JoinTables.joined(spark).cache().groupBy("city").count());
  }
}
