package dev.bellows.chain;

import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.skipped;
import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SparkLine;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan$;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * Folds the finished steps under a new {@code withColumn}, {@code select}, {@code drop} or {@code
 * filter} into one node, so that analyzing the next call does not walk them all again.
 *
 * <pre>
 * Project(new, Project(Project(... base)))  =>  Project(new, FoldedChain(steps, base))
 * </pre>
 *
 * Nothing is lost: only steps that Spark has analyzed and checked are folded, and each can be
 * rebuilt exactly. {@link UnfoldWhereNeeded} does that for an operation that must look inside, and
 * {@link SealChains} for a query that runs, which is also where the report hears of it. It stops
 * because a folded chain is not a step.
 */
public final class FoldColumnChain extends Rewrite<LogicalPlan, LogicalPlan> {
  /** Shorter chains are cheap on stock Spark. */
  static final int MIN_STEPS = 8;

  public FoldColumnChain() {
    super(RuleName.FoldColumnChain, LogicalPlan.class);
  }

  @Override
  protected boolean rootOnly() {
    return true;
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(LogicalPlan call, Context<LogicalPlan> context) {
    if (!(call instanceof Project || call instanceof Filter)
        || hasPlanId(call)
        || context.settings().dryRun()) {
      return skipped();
    }
    LogicalPlan top = call.children().head();
    Deque<LogicalPlan> steps = stepsEndingAt(top);
    if (steps.isEmpty()) {
      return skipped();
    }
    LogicalPlan base = steps.getFirst().children().head();
    if ((steps.size() < MIN_STEPS && !(base instanceof FoldedChain))
        || SparkLine.isComparingAnalyzers()
        || Lookthrough.isNeeded(call, context.session())) {
      return skipped();
    }
    return appliedSilently(() -> call.withNewChildren(Scala.seqOf(fold(steps, base))));
  }

  /** The foldable operators from {@code top} down, the lowest first. */
  static Deque<LogicalPlan> stepsEndingAt(LogicalPlan top) {
    Deque<LogicalPlan> steps = new ArrayDeque<>();
    for (LogicalPlan node = top; isStep(node); node = node.children().head()) {
      steps.push(node);
    }
    return steps;
  }

  private static FoldedChain fold(Deque<LogicalPlan> operators, LogicalPlan below) {
    Step last = below instanceof FoldedChain chain ? chain.steps.last() : null;
    for (LogicalPlan operator : operators) {
      last = Step.of(operator, last);
    }
    var output = Scala.<Attribute>seq(Scala.list(operators.getLast().output()));
    FoldedChain folded =
        new FoldedChain(
            new Chain.Steps(requireNonNull(last), output),
            below instanceof FoldedChain chain ? chain.base : below);
    folded.setAnalyzed();
    return folded;
  }

  private static boolean isStep(LogicalPlan node) {
    return (node instanceof Project || node instanceof Filter)
        && node.analyzed()
        && !hasPlanId(node)
        // It hides the keys of a USING join, which are not in its child's metadata columns.
        && node.getTagValue(Project.hiddenOutputTag()).isEmpty()
        && !(Chains.hasSubquery(node) && !node.subqueries().isEmpty())
        && !node.containsPattern(TreePattern.OUTER_REFERENCE());
  }

  /** Spark Connect finds columns by searching the plan for these ids. */
  private static boolean hasPlanId(LogicalPlan node) {
    return node.getTagValue(LogicalPlan$.MODULE$.PLAN_ID_TAG()).isDefined();
  }
}
