package dev.bellows.write;

import dev.bellows.catalyst.BeforeCodegen;
import dev.bellows.rewrite.Driver;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;

/** Where the write rules run, in order. */
public final class WriteRules {
  private WriteRules() {}

  public static void inject(SparkSessionExtensions spark) {
    // On the last stage, when the stages before it have run and been measured.
    spark.injectColumnar(s -> beforeTransitions(new Driver<>(s, new ClusterPartitionedWrite())));
    spark.injectColumnar(s -> beforeTransitions(new Driver<>(s, new MergeWriteTasks())));
    spark.injectColumnar(s -> beforeTransitions(new Driver<>(s, new SplitLargeFiles())));

    // Too late for a native engine to replace the shuffle with one that cannot be read in pieces.
    spark.injectColumnar(s -> BeforeCodegen.run(new ClusterRowsExec.AddShuffle(s)));
  }

  /** Spark then turns column batches into rows wherever the new nodes need them. */
  private static ColumnarRule beforeTransitions(Rule<SparkPlan> rule) {
    return new ColumnarRule() {
      @Override
      public Rule<SparkPlan> preColumnarTransitions() {
        return rule;
      }
    };
  }
}
