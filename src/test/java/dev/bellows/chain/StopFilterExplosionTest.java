package dev.bellows.chain;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.sales;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.udf;
import static org.apache.spark.sql.functions.when;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;

class StopFilterExplosionTest {
  private final RuleFixture rule =
      RuleFixture.of(RuleName.StopFilterExplosion).with("spark.sql.ansi.enabled", "true");

  @Test
  void filterStaysSmallAndItsCheapConjunctsReachTheScan() {
    Result result =
        rule.on(spark -> recode(sales(spark), 6).where("id < 900 AND shop = 6 AND amount > 5"))
            .applies();
    assertThat(expressionNodes(result.frame()))
        .isLessThan(expressionNodes(result.stockFrame()) / 3);
    assertThat(pushedFilters(result)).contains("< 900", "> 5");
  }

  @Test
  void predicateFromAboveJoinPassesTheFence() {
    Result result =
        rule.on(
            spark ->
                recode(sales(spark), 6)
                    .where("shop = 6")
                    .join(customers(spark).where("customer < 77"), "customer"));
    assertThat(pushedFilters(result.applies())).contains("< 77");
  }

  @Test
  void servesViewsAndFiltersInBetween() {
    rule.on(
            spark -> {
              recode(sales(spark).where("id > 9"), 6)
                  .where("shop > 5")
                  .createOrReplaceTempView("recoded");
              return spark.sql(
                  "SELECT * FROM (SELECT shop + 1 AS s, id FROM recoded) t WHERE s = 7 AND id < 99");
            })
        .applies();
  }

  @Test
  void otherColumnsAndLaterConjunctsMeetNoDroppedRow() {
    rule.on(
            spark ->
                recode(
                        sales(spark)
                            .withColumn("inverse", expr("1 / shop"))
                            .withColumn("old", col("shop")),
                        7)
                    .where("shop = 30")
                    .where("100 / (old - 3) > 0"))
        .applies();
    rule.on(
            spark ->
                recode(
                        sales(spark)
                            .withColumn("shop", expr("if(amount = 0, 40, shop)"))
                            .withColumn("inverse", expr("1 / amount")),
                        7)
                    .where("shop < 40")
                    .where("5 / amount > 1"))
        .applies();
  }

  @Test
  void leavesColumnThatFailsOutsideItsBranch() {
    rule.on(
            spark -> {
              Dataset<Row> guarded =
                  sales(spark)
                      .withColumn("ratio", expr("id DIV amount"))
                      .withColumn("shop", expr("if(amount = 0, 0, ratio)"));
              return recode(guarded, 5).where("shop = 5").select("id");
            })
        .declines(StopFilterExplosion.MAY_FAIL);
  }

  @Test
  void leavesUdfsAndSeededValuesAboveShuffles() {
    Column same =
        udf((UDF1<Integer, Integer>) value -> value, DataTypes.IntegerType).apply(col("shop"));
    rule.on(spark -> recode(sales(spark).withColumn("shop", same), 6).where("shop = 6 AND id < 50"))
        .declines(Reason.USER_CHECK);
    rule.on(
            spark ->
                recode(sales(spark).repartition(3), 6)
                    .where("shop = 6")
                    .selectExpr("id", "rand(1)"))
        .declines(Reason.PLACEMENT_MATTERS);
  }

  @Test
  void structEditsArePlannedOneByOne() {
    Result result =
        RuleFixture.of(RuleName.PlanProjectionsOneByOne)
            .on(spark -> edit(sales(spark).where("id < 9"), 6))
            .applies();
    assertThat(result.frame().queryExecution().executedPlan().toString().length())
        .isLessThan(result.stockFrame().queryExecution().executedPlan().toString().length() / 3);
  }

  @Test
  void leavesShortLoops() {
    rule.on(spark -> recode(sales(spark), 3).where("shop = 3")).doesNotApply();
  }

  @Test
  void plansLoopsThatStockCannot() {
    Dataset<Row> sales = sales(Sessions.bellows());
    assertThat(recode(sales, 200).where("shop = 200").count()).isEqualTo(20_000);
    assertThat(edit(sales, 50).where("s.a.b < 52").collectAsList())
        .map(Row::toString)
        .containsExactly("[[[50,0],0]]", "[[[51,0],0]]");
  }

  private static Dataset<Row> edit(Dataset<Row> frame, int times) {
    frame = frame.selectExpr("named_struct('a', named_struct('b', id, 'c', 0), 'd', 0) AS s");
    for (int i = 0; i < times; i++) {
      frame = frame.withColumn("s", col("s").withField("a.b", col("s.a.b").plus(1)));
    }
    return frame;
  }

  /** Moves every shop up by one, up to {@code times}. */
  private static Dataset<Row> recode(Dataset<Row> frame, int times) {
    for (int i = 0; i < times; i++) {
      frame = frame.withColumn("shop", when(col("shop").equalTo(i), i + 1).otherwise(col("shop")));
    }
    return frame;
  }

  private static long expressionNodes(Dataset<Row> frame) {
    return Trees.nodes(frame.queryExecution().optimizedPlan()).flatMap(Trees::expressions).count();
  }

  private static String pushedFilters(Result result) {
    return Result.executed(result.frame(), FileSourceScanExec.class).stream()
        .filter(scan -> scan.requiredSchema().size() > 2)
        .map(scan -> scan.dataFilters().toString())
        .toList()
        .toString();
  }
}
