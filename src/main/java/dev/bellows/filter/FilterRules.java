package dev.bellows.filter;

import dev.bellows.rewrite.Driver;
import org.apache.spark.sql.SparkSessionExtensions;

/** Where the filter rules run, in order. */
public final class FilterRules {
  private FilterRules() {}

  public static void inject(SparkSessionExtensions spark) {
    spark.injectPreCBORule(s -> new Driver<>(s, new PushKeyFilterThroughFullJoin()));
  }
}
