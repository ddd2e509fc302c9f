package dev.bellows.chain;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;

/**
 * Brings together windows that were added one at a time, so that each key is shuffled once.
 *
 * <pre>
 * Window(by a, Window(by b, Window(by a, rows)))  =>  Window(by b, Window(by a, both, rows))
 * </pre>
 *
 * Rows are unchanged: a window moves only past windows whose results it does not read, and only if
 * a shuffle came before it, which had left the order of its ties to chance. It stops when no
 * shuffle can be saved.
 */
public final class GroupWindowsByKey extends Rewrite<LogicalPlan, Window> {
  static final Reason GROUPED = new Reason("windows with the same key share one shuffle and sort");
  static final Reason ALREADY_PLACED =
      new Reason("the input is already partitioned or sorted, which may decide the order of ties");
  static final Reason TOO_MANY = new Reason("there are over 500 windows");

  private static final int MAX_WINDOWS = 500;

  public GroupWindowsByKey() {
    super(RuleName.GroupWindowsByKey, Window.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Window top, Context<LogicalPlan> context) {
    if (!startsStack(context) || Trees.nodesOf(Window.class, (LogicalPlan) top).count() < 2) {
      return skipped();
    }
    WindowStack stack = new WindowStack(top);
    String subject = stack.windows().size() + " windows";
    if (stack.windows().size() > MAX_WINDOWS) {
      return declined(TOO_MANY, subject);
    }
    stack.rearrange(!context.ancestors().stream().allMatch(GroupWindowsByKey::ignoresPlacement));
    if (stack.shufflesAfter() >= stack.shufflesBefore()) {
      return skipped();
    }
    if (context.placementMatters()) {
      return declined(Reason.PLACEMENT_MATTERS, subject);
    }
    if (Trees.nodes(stack.base())
        .anyMatch(
            node -> placesRows(node) || (stack.firstKeysOverlap() && placesRowsByKey(node)))) {
      return declined(ALREADY_PLACED, subject);
    }
    String evidence = stack.shufflesAfter() + " shuffles in place of " + stack.shufflesBefore();
    return applied(stack::build, GROUPED, subject, evidence);
  }

  /**
   * A window right under a filter or limit stays on top, where Spark can cut a ranking short. The
   * stack then starts at the next one down.
   */
  private static boolean startsStack(Context<LogicalPlan> context) {
    if (context.ancestors().stream().limit(2).filter(Project.class::isInstance).count() == 2) {
      return true;
    }
    var above =
        context.ancestors().stream().filter(node -> !(node instanceof Project)).limit(2).toList();
    if (above.isEmpty()) {
      return true;
    }
    return above.get(0) instanceof Window
        ? above.size() == 2 && cutsRows(above.get(1))
        : !cutsRows(above.get(0));
  }

  private static boolean cutsRows(LogicalPlan node) {
    return node instanceof Filter || node instanceof LocalLimit;
  }

  /** Others may take rows with no shuffle, in the order that the last window gave them. */
  private static boolean ignoresPlacement(LogicalPlan node) {
    return node instanceof Project
        || cutsRows(node)
        || node instanceof GlobalLimit
        || node instanceof Sort
        || node instanceof Union
        || node instanceof Command
        || isGlobalAggregate(node);
  }

  private static boolean isGlobalAggregate(LogicalPlan node) {
    return node instanceof Aggregate aggregate && aggregate.groupingExpressions().isEmpty();
  }

  private static boolean placesRowsByKey(LogicalPlan node) {
    return node instanceof Aggregate || node instanceof Join || node instanceof Window;
  }

  private static boolean placesRows(LogicalPlan node) {
    return node instanceof Sort
        || node instanceof RepartitionOperation
        || node instanceof GlobalLimit
        || isGlobalAggregate(node)
        || (node instanceof Window window && window.partitionSpec().isEmpty())
        || (node instanceof Range range && range.numSlices().contains(1))
        || (node instanceof LogicalRDD rdd && isKnown(rdd.outputPartitioning()))
        || (node instanceof InMemoryRelation cache
            && isKnown(cache.cachedPlan().outputPartitioning()))
        || Inputs.files(node).filter(files -> files.bucketSpec().isDefined()).isPresent();
  }

  private static boolean isKnown(Partitioning partitioning) {
    return !(partitioning instanceof UnknownPartitioning);
  }
}
