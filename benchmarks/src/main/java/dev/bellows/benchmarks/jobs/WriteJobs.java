package dev.bellows.benchmarks.jobs;

import static org.apache.spark.sql.functions.expr;

import java.util.Map;

/** The jobs that exercise the write rules. */
public final class WriteJobs {
  private WriteJobs() {}

  public static void addTo(Map<String, Job> jobs) {
    jobs.put("partitioned-write", new RebalancedWrite(spark -> spark.table("landing"), "region"));
    jobs.put("copy-landing", new RebalancedWrite(spark -> spark.table("landing")));
    jobs.put("copy-sales", new RebalancedWrite(spark -> spark.table("sales")));
    jobs.put(
        "write-one-percent",
        new RebalancedWrite(spark -> spark.table("landing").where("amount <= 5")));
    jobs.put(
        "write-aggregate",
        new RebalancedWrite(spark -> spark.table("landing").groupBy("customer_id").sum("amount")));
    jobs.put(
        "write-hot-value",
        new RebalancedWrite(
            spark ->
                spark
                    .table("landing")
                    .withColumn("region", expr("if(event_id % 10 = 0, region, 0)")),
            "region"));
    jobs.put(
        "write-two-values",
        new RebalancedWrite(
            spark -> spark.table("landing").withColumn("half", expr("customer_id % 2")), "half"));
  }
}
