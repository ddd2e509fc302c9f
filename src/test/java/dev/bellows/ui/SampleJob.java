package dev.bellows.ui;

import static org.apache.spark.sql.functions.col;

import dev.bellows.BellowsExtensions;
import dev.bellows.testing.Folders;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** An application with a UI and an event log, which falls into a few traps. */
final class SampleJob {
  static final String MARKUP = "<img src=x onerror=alert(1)>";

  private SampleJob() {}

  /** Prints its own tab, then stops the moment that its last query ends. */
  public static void main(String[] logs) throws Exception {
    try (SparkSession spark = start(logs[0])) {
      run(spark, 20_000);
      runWithMarkup(spark);
      System.out.println(History.get(tab(spark)));
      spark.range(7).toDF("last").cache().count();
    }
  }

  static SparkSession start(String logs) {
    return SparkSession.builder()
        .master("local[2]")
        .appName("Monthly totals")
        .withExtensions(new BellowsExtensions())
        .config("spark.ui.port", "0")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.eventLog.enabled", "true")
        .config("spark.eventLog.dir", logs)
        .config("spark.eventLog.compress", "false")
        .config("spark.eventLog.rolling.enabled", "false")
        .config("spark.redaction.string.regex", "secret_\\w+")
        // Spark does not count the bytes of vectored reads.
        .config("spark.hadoop.parquet.hadoop.vectored.io.enabled", "false")
        .config("spark.sql.shuffle.partitions", "4")
        .config("spark.sql.warehouse.dir", Folders.fresh("warehouse").toString())
        .config("spark.bellows.minBytes", "0")
        .getOrCreate();
  }

  /** Its address, once it is up to date. */
  static String tab(SparkSession spark) {
    spark.sql("SELECT * FROM bellows_report()");
    return "http://127.0.0.1:" + spark.sparkContext().ui().get().boundPort() + "/bellows/";
  }

  static void run(SparkSession spark, long rows) {
    spark
        .range(0, rows, 1, 2)
        .selectExpr("id", "int(pmod(hash(id), 5000)) AS customer", "id % 4 AS quarter")
        .write()
        .saveAsTable("sales");
    Dataset<Row> customers =
        spark.range(5000).selectExpr("int(id) AS customer", "concat('Lisbon', id % 9) AS city");
    Dataset<Row> joined =
        spark.table("sales").join(customers, "customer", "full").where("customer < 4000");
    spark.sql(
        "CREATE TABLE export (customer INT, id BIGINT, quarter BIGINT, city STRING) USING csv");
    joined.write().insertInto("export");
    joined.groupBy("city", "quarter").count().write().partitionBy("quarter").saveAsTable("totals");
  }

  static void runWithMarkup(SparkSession spark) {
    spark.sparkContext().setJobDescription("described " + MARKUP);
    spark
        .range(9)
        .select(col("id").cast("int").as(MARKUP), col("id").as("secret_column"))
        .sample(0.9, 1)
        .repartition(2, col(MARKUP), col("secret_column"))
        .collect();
    spark.sparkContext().setJobDescription(null);
  }
}
