package dev.bellows.join;

import dev.bellows.rewrite.Driver;
import org.apache.spark.sql.SparkSessionExtensions;

/** Where the join rules run, in order. */
public final class JoinRules {
  private JoinRules() {}

  public static void inject(SparkSessionExtensions spark) {
    // Once, after Spark's operator rules.
    spark.injectPreCBORule(s -> new Driver<>(s, new UnwrapJoinKeyCasts()));
    spark.injectPreCBORule(s -> new Driver<>(s, new ReportAdaptiveOff()));

    // In adaptive execution: before the first stage, and again after each.
    spark.injectQueryStagePrepRule(s -> new Driver<>(s, new RunLookupFirst()));
    spark.injectRuntimeOptimizerRule(s -> new Driver<>(s, new BroadcastMeasuredLookup()));
    spark.injectQueryStageOptimizerRule(s -> new AwaitLookupExec.Remove());
  }
}
