package dev.bellows.join;

import dev.bellows.catalyst.RowPlacement;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Reason;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.NO_BROADCAST_HASH$;
import org.apache.spark.sql.execution.SparkPlan;

/** Facts about a join as a whole. */
final class Joins {
  static final Reason HINTED = new Reason("the join has a hint");

  private Joins() {}

  /** Adaptive execution's own veto on a broadcast is a hint too, but not the user's. */
  static boolean isHinted(Join join) {
    return Arrays.stream(Side.values())
        .flatMap(side -> side.hintIn(join).stream())
        .anyMatch(hint -> !hint.equals(NO_BROADCAST_HASH$.MODULE$));
  }

  static boolean placementMatters(SparkPlan join, Context<SparkPlan> context) {
    return context.placementMatters() || RowPlacement.matters(join);
  }
}
