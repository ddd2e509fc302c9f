package dev.bellows.join;

import dev.bellows.catalyst.Trees;
import java.io.Serializable;
import org.apache.spark.sql.execution.SparkPlan;

/** Carries a lookup's stages from {@link AwaitLookupExec} back to its {@link PendingJoinExec}. */
public final class Handover implements Serializable {
  private static final long serialVersionUID = 1;

  private SparkPlan lookup;

  Handover(SparkPlan lookup) {
    this.lookup = lookup;
  }

  /**
   * Once every stage exists, later copies are made for the large side's stage, not for the join.
   */
  synchronized void follow(SparkPlan copy) {
    if (Trees.nodes(lookup).anyMatch(Stages::isUnstarted)) {
      lookup = copy;
    }
  }

  synchronized SparkPlan lookup() {
    return lookup;
  }
}
