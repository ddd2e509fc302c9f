package dev.bellows.catalyst;

import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;

/** The last hook before code generation, by when a native engine has taken its operators. */
public final class BeforeCodegen {
  private BeforeCodegen() {}

  public static ColumnarRule run(Rule<SparkPlan> rule) {
    return new ColumnarRule() {
      @Override
      public Rule<SparkPlan> postColumnarTransitions() {
        return rule;
      }
    };
  }
}
