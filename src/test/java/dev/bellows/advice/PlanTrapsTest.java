package dev.bellows.advice;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import dev.bellows.testing.Tables;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class PlanTrapsTest extends AdviceFixture {
  @Test
  void joinOfTextWithNumber() {
    run(sales().join(textKeys(), "customer"));
    advises("join-key-types").contains("customer int against customer string", ".cast(\"int\")");
  }

  @Test
  void joinAfterAnExplicitCastOrOfTwoIntegerTypes() {
    run(sales().join(textKeys().withColumn("customer", col("customer").cast("int")), "customer"));
    run(sales().join(textKeys().toDF("text"), expr("customer = cast(text AS INT)")));
    run(sales().join(spark.range(9).toDF("customer"), "customer"));
    isSilentOn("join-key-types");
  }

  @Test
  void collectOfEveryRow() {
    sales().collect();
    advises("large-collect").contains("KiB sent to the driver");
  }

  @Test
  void collectOfTotalsAfterALargeBroadcast() {
    sales().join(sales().select("id").hint("broadcast"), "id").groupBy("shop").count().collect();
    isSilentOn("large-collect");
  }

  @Test
  void sortBeforeAWindow() {
    spark.conf().set("spark.bellows.excludedRules", "FinishInOneTask");
    run(ranked(sales().orderBy("amount")));
    advises("global-sort").contains("sort by amount", "discards the order", "20,000 rows");
  }

  @Test
  void sortOfWhichTheTopIsRead() {
    sales().orderBy("amount").selectExpr("explode(array(id, shop))").limit(5).collect();
    advises("global-sort").contains("df.orderBy(\"amount\").limit(n)");
  }

  @Test
  void sortThatIsLastOrLimitedOrNumbersItsRows() {
    run(ranked(sales()).orderBy("amount"));
    sales().orderBy("amount").limit(5).selectExpr("explode(array(id, shop))").collect();
    run(ranked(sales().orderBy("amount").withColumn("n", expr("monotonically_increasing_id()"))));
    isSilentOn("global-sort");
  }

  @Test
  void oneTaskForTwoCores() {
    run(sales().coalesce(1));
    advises("low-parallelism").contains("20,000 rows as 1 task, with room for 2", "repartition(4)");
  }

  @Test
  void aTaskForEachCore() {
    run(sales());
    sales().count();
    isSilentOn("low-parallelism");
    isSilentOn("too-many-tasks");
  }

  @Test
  void manyTinyTasks() {
    run(spark.range(0, 100, 1, 100).toDF());
    advises("too-many-tasks").contains("100 tasks", "df.coalesce(4)");
  }

  @Test
  void manyTinyPartitionsCoalesced() {
    run(spark.range(0, 100, 1, 100).toDF().coalesce(4));
    isSilentOn("too-many-tasks");
  }

  private Dataset<Row> textKeys() {
    return Tables.parquet(spark, "SELECT cast(id AS STRING) AS customer FROM range(0, 50, 1, 1)");
  }

  private static Dataset<Row> ranked(Dataset<Row> rows) {
    return rows.withColumn("rank", expr("rank() OVER (PARTITION BY shop ORDER BY id)"));
  }
}
