package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.udf;

import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.expressions.UserDefinedFunction;
import org.apache.spark.sql.types.DataTypes;

/** The jobs that exercise the join rules. */
final class JoinJobs {
  private JoinJobs() {}

  static void addTo(Map<String, Job> jobs) {
    jobs.put("one-city", new JoinThenKeepOneCity());
    jobs.put("rdd-lookup", new JoinRddLookup());
    jobs.put("star", new JoinStar());
    jobs.put("every-customer", new JoinKeepingEveryCustomer());
    jobs.put("two-large", (AlreadyGood) JoinJobs::eachSaleWithTheNext);
    jobs.put("two-tiny", (AlreadyGood) JoinJobs::eachDayWithItsWeek);
    jobs.put("one-split-udf", (AlreadyGood) JoinJobs::scoredReviews);
  }

  private static Dataset<Row> eachSaleWithTheNext(SparkSession spark) {
    return spark.sql(
        """
        SELECT a.store_id, sum(b.amount) AS total
        FROM sales a JOIN sales b ON b.sale_id = a.sale_id + 1 GROUP BY a.store_id""");
  }

  private static Dataset<Row> eachDayWithItsWeek(SparkSession spark) {
    return spark.sql("SELECT a.day, b.day AS other FROM days a JOIN days b USING (week)");
  }

  private static Dataset<Row> scoredReviews(SparkSession spark) {
    UserDefinedFunction score = udf((UDF1<String, Integer>) JoinJobs::score, DataTypes.IntegerType);
    return spark
        .table("reviews")
        .join(JoinLookups.products(spark), "product_id")
        .groupBy("category")
        .agg(sum(score.apply(expr("concat(category, text)"))).as("score"));
  }

  private static int score(String text) {
    byte[] digest = DigestUtils.sha256(text);
    for (int round = 0; round < 20; round++) {
      digest = DigestUtils.sha256(digest);
    }
    return digest[0];
  }
}
