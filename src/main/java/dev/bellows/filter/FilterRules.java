package dev.bellows.filter;

import dev.bellows.catalyst.AwaitExec;
import dev.bellows.catalyst.BeforeCodegen;
import dev.bellows.rewrite.Driver;
import org.apache.spark.sql.SparkSessionExtensions;

/** Where the filter rules run, in order. */
public final class FilterRules {
  private FilterRules() {}

  public static void inject(SparkSessionExtensions spark) {
    spark.injectPreCBORule(s -> new Driver<>(s, new PushKeyFilterThroughFullJoin()));
  }

  /** The join rules take casts off keys, and their choice of the side that waits comes first. */
  public static void injectAfterJoins(SparkSessionExtensions spark) {
    // Again, for the keys that have lost their casts.
    spark.injectPreCBORule(s -> new Driver<>(s, new PushKeyFilterThroughFullJoin()));
    spark.injectPreCBORule(s -> new Driver<>(s, new InferJoinBounds()));
    // Before the first stage and after each, then as a stage starts.
    spark.injectQueryStagePrepRule(s -> new Driver<>(s, new FilterByJoinKeys()));
    spark.injectQueryStagePrepRule(s -> new AwaitExec.AwaitRunningStage());

    spark.injectQueryStageOptimizerRule(s -> new Driver<>(s, new ReportKeyFilters()));
    spark.injectColumnar(s -> BeforeCodegen.run(new Driver<>(s, new SearchBeforeLike())));
  }
}
