package dev.bellows.write;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;

/**
 * Lets one task write the rows of several neighbours, one after the other, if their files would be
 * small.
 *
 * <pre>
 * Write(rows)  =>  ScheduleWrite(Write(MergeTasks(rows)))
 * </pre>
 *
 * Rows and their order are unchanged: the operators below still see each partition by itself and
 * under its own id. {@link Schedule} picks the neighbours when the write starts. It stops because
 * the plan then has those nodes.
 */
final class MergeWriteTasks extends WriteRewrite {
  static final Reason MAY_MERGE =
      new Reason("neighbouring tasks are merged if their files turn out to be small");
  static final Reason MIXES_ORDER =
      new Reason("the sort by partition value could mix the rows of merged tasks");
  static final Reason HOLDS_RESOURCES =
      new Reason("each partition keeps memory or a connection until its task ends");

  MergeWriteTasks() {
    super(RuleName.MergeWriteTasks, MergeTasksExec.class);
  }

  @Override
  Outcome<SparkPlan> arrange(FinalWrite write) {
    if (write.isBelowFloor()) {
      return skipped();
    }
    boolean partitioned = !write.keys().isEmpty();
    if (write.layout().compareTo(partitioned ? Layout.FREE : Layout.SORTED) > 0) {
      return declined(USERS_LAYOUT, write.subject());
    }
    if (partitioned && !canShareSort(write)) {
      return declined(MIXES_ORDER, write.subject());
    }
    if (holdsResources(write)) {
      return declined(HOLDS_RESOURCES, write.subject());
    }
    return write.settings().dryRun()
        ? applied(() -> scheduled(write), MAY_MERGE, write.subject(), "")
        : appliedSilently(() -> scheduled(write));
  }

  /** A sort that spills is not stable, and without a sort a value's rows would come in two runs. */
  private static boolean canShareSort(FinalWrite write) {
    if (!write.sortsByKeys()) {
      return Keys.tracedThrough(write.rows(), write.keys()).filter(Keys::areConstant).isPresent()
          && Trees.nodes(write.query()).allMatch(operator -> operator.children().size() < 2);
    }
    return write.files().child() instanceof SortExec
        && write.keysMatchFolders()
        && Retries.readsPlainSources(write.wholeQuery());
  }

  private static boolean holdsResources(FinalWrite write) {
    // Under a Hive directory the joins are yet to be chosen.
    return write.rows() instanceof AdaptiveSparkPlanExec
        ? Trees.nodes(write.query()).anyMatch(Join.class::isInstance)
        : Trees.nodes(write.rows(), operator -> !(operator instanceof ClusterRowsExec))
            .anyMatch(HeldResources::areKnownOf);
  }

  private static SparkPlan scheduled(FinalWrite write) {
    SparkPlan merged = new MergeTasksExec(write.rows());
    SparkPlan sorted =
        write.sortsByKeys() ? write.files().child().withNewChildren(Scala.seqOf(merged)) : merged;
    return write.commandWith(new ScheduleWriteExec(write.writerOf(sorted), write));
  }
}
