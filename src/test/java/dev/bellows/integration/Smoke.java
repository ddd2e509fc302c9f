package dev.bellows.integration;

import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Runs every workload with the Spark and the Bellows on its class path, and prints the answers. */
public final class Smoke {
  private Smoke() {}

  /** Takes the folder of the tables. */
  public static void main(String[] args) {
    try (Application application =
        new Application(Map.of("spark.plugins", "dev.bellows.BellowsPlugin"))) {
      SparkSession spark = application.session();
      for (Workload job : Workload.values()) {
        System.out.println(job + " " + Answer.of(job.on(new Shop(spark, args[0]))));
      }
      Report report = Report.of(spark);
      System.out.println("spark: " + spark.version());
      System.out.println("version: " + spark.conf().get("spark.bellows.version"));
      System.out.println("failed: " + report.failed());
      report.applied().forEach(rule -> System.out.println("applied: " + rule));
    }
  }
}
