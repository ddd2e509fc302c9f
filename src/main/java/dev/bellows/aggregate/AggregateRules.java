package dev.bellows.aggregate;

import dev.bellows.rewrite.Driver;
import org.apache.spark.sql.SparkSessionExtensions;

/** Where the aggregate rules run, in order. */
public final class AggregateRules {
  private AggregateRules() {}

  /** With the shuffles in place, and before any is held back. */
  public static void injectBeforeJoins(SparkSessionExtensions spark) {
    spark.injectPlannerStrategy(DropRepeatedKeys.LeaveSubqueries::new);
    spark.injectQueryStagePrepRule(s -> new Driver<>(s, new DropRepeatedKeys()));
  }

  public static void inject(SparkSessionExtensions spark) {
    // Once, after Spark's operator rules.
    spark.injectPreCBORule(s -> new Driver<>(s, new ShareRepeatedAggregate()));
    spark.injectPreCBORule(s -> new Driver<>(s, new AggregateEarly()));
    spark.injectPreCBORule(s -> new Driver<>(s, new MergeRepeatedTotals()));
    // In adaptive execution, once a source has had the chance to compute an aggregate itself.
    spark.injectQueryPostPlannerStrategyRule(s -> new Driver<>(s, new SumDecimalsAsLongs()));
  }
}
