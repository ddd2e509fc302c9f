package dev.bellows.join;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.opaque;
import static dev.bellows.testing.Tables.parquet;
import static dev.bellows.testing.Tables.sales;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.spark_partition_id;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.types.IntegralType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnwrapJoinKeyCastsTest {
  private final RuleFixture rule = RuleFixture.of(RuleName.UnwrapJoinKeyCasts);

  @ParameterizedTest
  @ValueSource(strings = {"inner", "left", "right", "full", "semi", "anti"})
  void comparesIntegersAndStillOutputsStrings(String type) {
    assertComparesIntegers(rule.on(spark -> joined(spark, type)));
  }

  @Test
  void servesCastsInTheConditionOfDifferentWidthsAndNullSafe() {
    assertComparesIntegers(
        rule.on(
            spark ->
                customers(spark)
                    .join(
                        sales(spark).select("id", "shop"),
                        expr("string(id) <=> string(customer)"),
                        "left")));
  }

  @Test
  void followsKeyThroughRenamesFiltersAndOtherJoins() {
    assertComparesIntegers(
        rule.on(
            spark ->
                spark
                    .range(9)
                    .toDF("shop")
                    .join(textKey(sales(spark)).where("amount > 90"), "shop", "left")
                    .withColumnRenamed("customer", "buyer")
                    .join(textKey(customers(spark)), expr("buyer = customer"), "left")));
  }

  @Test
  void servesSelfJoin() {
    assertComparesIntegers(
        rule.on(
            spark -> {
              Dataset<Row> customers = textKey(customers(spark));
              return customers.join(customers.withColumnRenamed("city", "town"), "customer");
            }));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"concat('0', customer)", "string(double(customer))", "string(decimal(customer))"})
  void leavesKeysThatAreNotBothFromIntegers(String key) {
    rule.on(
            spark ->
                textKey(sales(spark))
                    .join(customers(spark).withColumn("customer", expr(key)), "customer"))
        .doesNotApply();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "customer; decimal(20, 2); true",
        "customer; double; true",
        "date_add(DATE '2020-01-01', customer); string; true",
        "bigint(customer) + 9007199254740992; double; false",
        "customer; float; false"
      })
  void unwrapsOnlyCastsThatAreOneToOne(String source, String type, boolean unwraps) {
    String table =
        "SELECT %s AS k FROM (SELECT int(id) AS customer FROM range(50))".formatted(source);
    String condition = "cast(a.k AS %s) = cast(b.k AS %s)".formatted(type, type);
    Result result =
        rule.on(
            spark ->
                parquet(spark, table).as("a").join(parquet(spark, table).as("b"), expr(condition)));
    assertThat(result.decisions()).hasSize(unwraps ? 1 : 0);
  }

  @Test
  void leavesDatesThatTheOldCalendarPrintsAlike() {
    rule.with("spark.sql.legacy.timeParserPolicy", "LEGACY")
        .on(
            spark -> {
              Dataset<Row> october =
                  opaque(
                      spark
                          .range(20)
                          .selectExpr("id AS n", "date_add(DATE '1582-10-01', int(id)) AS d"));
              return october
                  .as("a")
                  .join(october.as("b"), expr("string(a.d) = string(b.d)"))
                  .select("a.n", "b.n");
            })
        .doesNotApply();
  }

  @Test
  void textWithALeadingZeroStillJoinsANumber() {
    Result result =
        rule.on(spark -> spark.sql("SELECT * FROM VALUES ('01') AS a(k) JOIN range(3) ON k = id"));
    assertThat(result.doesNotApply().frame().count()).isOne();
  }

  @Test
  void leavesKeyThatLaterStepsShuffleBy() {
    rule.on(spark -> joined(spark, "left").withColumnRenamed("customer", "c").groupBy("c").count())
        .declines(UnwrapJoinKeyCasts.KEY_REUSED);
  }

  @Test
  void keepsPartitionIds() {
    rule.with("spark.sql.adaptive.enabled", "false")
        .on(spark -> joined(spark, "full").select(col("id"), spark_partition_id()))
        .declines(Reason.PLACEMENT_MATTERS);
  }

  @Test
  void leavesSmallInputs() {
    rule.with("spark.bellows.minBytes", "16m")
        .on(spark -> joined(spark, "inner"))
        .declines(Reason.BELOW_FLOOR);
  }

  private static Dataset<Row> joined(SparkSession spark, String type) {
    return textKey(sales(spark)).join(textKey(customers(spark)), "customer", type);
  }

  private static Dataset<Row> textKey(Dataset<Row> table) {
    return table.withColumn("customer", col("customer").cast("string"));
  }

  private static void assertComparesIntegers(Result result) {
    result.applies();
    assertThat(Trees.nodesOf(Join.class, result.frame().queryExecution().optimizedPlan()))
        .flatMap(EquiKey::allOf)
        .isNotEmpty()
        .allSatisfy(key -> assertThat(key.left().dataType()).isInstanceOf(IntegralType.class));
  }
}
