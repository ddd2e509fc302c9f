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
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan$;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * Folds a run of {@code withColumn}, {@code select}, {@code drop} and {@code filter} calls into one
 * node, so that analyzing the next call does not walk them all again.
 *
 * <pre>
 * Project(new, Project(Project(... base)))  =>  FoldedChain(steps, base)
 * </pre>
 *
 * Nothing is lost: only steps that Spark has analyzed and checked are folded, and each can be
 * rebuilt exactly. A new call that {@link NarrowAnalysis} cannot take stays above the chain until
 * the next call. {@link UnfoldWhereNeeded} rebuilds the steps for an operation that must look
 * inside, and {@link SealedPlan} for a query that runs. It stops because a chain is not a step.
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
    LogicalPlan input = call.children().head();
    Deque<LogicalPlan> steps = stepsEndingAt(input);
    LogicalPlan below = steps.isEmpty() ? input : steps.getFirst().children().head();
    if ((steps.size() < MIN_STEPS && !(below instanceof FoldedChain && below.analyzed()))
        || SparkLine.isComparingAnalyzers()) {
      return skipped();
    }
    FoldedChain chain = steps.isEmpty() ? (FoldedChain) below : fold(steps, below);
    Optional<FoldedChain> extended =
        call instanceof Project project
            ? NarrowAnalysis.extend(chain, project, context.session())
            : Optional.empty();
    if (extended.isPresent()) {
      return appliedSilently(extended::get);
    }
    return steps.isEmpty() || Lookthrough.isNeeded(call, context.session())
        ? skipped()
        : appliedSilently(() -> call.withNewChildren(Scala.seqOf(chain)));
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
    Step last = below instanceof FoldedChain chain ? chain.lastStep() : null;
    for (LogicalPlan operator : operators) {
      last = Step.of(operator, last);
    }
    return FoldedChain.analyzed(
        requireNonNull(last),
        Scala.list(operators.getLast().output()),
        below instanceof FoldedChain chain ? chain.base : below);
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
  static boolean hasPlanId(TreeNode<?> node) {
    return node.getTagValue(LogicalPlan$.MODULE$.PLAN_ID_TAG()).isDefined();
  }
}
