package dev.bellows.integration;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.sum;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Folders;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;

/** Stateful streams that are restarted from their checkpoints, now with Bellows and now without. */
class StreamingIT {
  @Test
  void restartsFromCheckpointsOfEitherKind() throws Exception {
    Workload.learnStockAnswers();
    try (Application application = new Application(Map.of("spark.sql.shuffle.partitions", "1"))) {
      SparkSession stock = application.session();
      SparkSession bellows = application.session(Application.BELLOWS);

      assertThat(restarted(stock, bellows, stock)).isEqualTo(restarted(stock, stock, stock));
      assertThat(Report.of(bellows).failed()).isEmpty();
    }
  }

  /** Each session takes one more day of sales, and its results depend on the state before. */
  private static List<Answer> restarted(SparkSession... sessions) throws Exception {
    String folder = Folders.fresh("stream").toString();
    List<Answer> answers = new ArrayList<>();
    for (int day = 0; day < sessions.length; day++) {
      SparkSession spark = sessions[day];
      SparkSession.setActiveSession(spark);
      Shop shop = Shop.in(spark);
      shop.sales().where(col("day").equalTo(day)).write().mode("append").parquet(folder + "/in");
      Dataset<Row> sales = spark.readStream().schema(shop.sales().schema()).parquet(folder + "/in");

      StreamingQuery pairs = pairs(sales, folder + "/pairs");
      StreamingQuery totals = totals(sales, shop, folder + "/totals");
      pairs.awaitTermination();
      totals.awaitTermination();

      answers.add(Answer.of(spark.read().parquet(folder + "/pairs")));
      answers.add(Answer.of(spark.read().parquet(folder + "/totals")));
    }
    return answers;
  }

  /** Its state is keyed by text, and could not be read if the casts were unwrapped. */
  private static StreamingQuery pairs(Dataset<Row> sales, String path) throws Exception {
    return Workload.withTextKey(Workload.chain(sales))
        .join(Workload.withTextKey(sales.selectExpr("customer", "id AS other")), "customer")
        .writeStream()
        .option("checkpointLocation", path + ".checkpoint")
        .trigger(Trigger.AvailableNow())
        .start(path);
  }

  /** A join to a static side whose chain is folded, and a batch write of each result. */
  private static StreamingQuery totals(Dataset<Row> sales, Shop shop, String path)
      throws Exception {
    Dataset<Row> lookup = Workload.chain(shop.lookup().withColumn("amount", col("customer")));
    VoidFunction2<Dataset<Row>, Long> write =
        (batch, id) ->
            Workload.chain(batch).write().mode("overwrite").partitionBy("city").parquet(path);
    return sales
        .join(lookup.drop("amount"), "customer")
        .groupBy("city")
        .agg(sum(col("amount").plus(col("extra9"))).as("amount"))
        .writeStream()
        .outputMode("complete")
        .option("checkpointLocation", path + ".checkpoint")
        .trigger(Trigger.AvailableNow())
        .foreachBatch(write)
        .start();
  }
}
