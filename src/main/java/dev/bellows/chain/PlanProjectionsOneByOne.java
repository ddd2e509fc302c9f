package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Fallback;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.rewrite.Settings;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.collection.immutable.Seq;

/**
 * Plans each projection of a deep stack as itself. Spark's scan strategies try, at every level, to
 * merge the whole stack into the scan; for {@code withField} edits they succeed, and the expression
 * multiplies with each edit.
 *
 * <p>Rows are unchanged: these are projections that the optimizer chose not to merge. It stops at
 * the lowest few, which are left to the scan.
 */
public final class PlanProjectionsOneByOne extends SparkStrategy {
  static final Reason ONE_BY_ONE = new Reason("the projections are planned without merging them");

  private static final int LEFT_TO_THE_SCAN = 3;

  private final SparkSession session;

  public PlanProjectionsOneByOne(SparkSession session) {
    this.session = session;
  }

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    return Scala.seq(
        new Fallback(session, RuleName.PlanProjectionsOneByOne)
            .attempt(() -> candidates(plan), List::of));
  }

  private List<SparkPlan> candidates(LogicalPlan plan) {
    Settings settings = Settings.of(session);
    if (!(plan instanceof Project project)
        || !isDeep(project)
        || plan.isStreaming()
        || !settings.isOn(RuleName.PlanProjectionsOneByOne)) {
      return List.of();
    }
    Journal.record(
        session,
        Decision.applied(RuleName.PlanProjectionsOneByOne, ONE_BY_ONE, "stack of projections", "")
            .under(settings));
    return settings.dryRun()
        ? List.of()
        : List.of(new ProjectExec(project.projectList(), planLater(project.child())));
  }

  private static boolean isDeep(Project top) {
    LogicalPlan node = top;
    for (int depth = 0; depth < LEFT_TO_THE_SCAN && node instanceof Project project; depth++) {
      node = project.child();
    }
    return node instanceof Project;
  }
}
