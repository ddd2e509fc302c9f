package dev.bellows.report;

import org.apache.spark.sql.SparkSessionExtensions;

/** Where decisions are shown. */
public final class Reports {
  private Reports() {}

  public static void inject(SparkSessionExtensions spark) {
    ReportFunction.inject(spark);
    QueryLog.inject(spark);
  }
}
