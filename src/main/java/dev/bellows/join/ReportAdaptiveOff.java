package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Speaks for {@link RunLookupFirst}, which Spark never calls when adaptive execution is off. */
public final class ReportAdaptiveOff extends Rewrite<LogicalPlan, Join> {
  public ReportAdaptiveOff() {
    super(RuleName.RunLookupFirst, Join.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Join join, Context<LogicalPlan> context) {
    return context.conf().adaptiveExecutionEnabled() || EquiKey.allOf(join).isEmpty()
        ? skipped()
        : declined(Reason.ADAPTIVE_OFF, EquiKey.describe(join));
  }
}
