package dev.bellows.chain;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Keeps a filter above the columns that it reads, where Spark would push it down by copying their
 * definitions into it, and those definitions' definitions, doubling it at each step.
 *
 * <pre>
 * Filter(p(c9), Project(c9, other) ... Project(c1))
 *   =>  Project(other, Filter(p(c9), Fence(Project(c9) ... Project(c1))))
 * </pre>
 *
 * Rows and errors are unchanged: conjuncts keep their order, and only what a conjunct reads is
 * computed below it. It stops because a fence ends a run of projections.
 */
final class StopFilterExplosion extends Rewrite<LogicalPlan, Filter> {
  static final Reason FENCED = new Reason("the filter stays above the columns that it reads");
  static final Reason MAY_FAIL =
      new Reason("a column that can fail would be computed for rows that Spark skips");

  /** Below this many nodes a predicate is cheap to plan and to run. */
  private static final int BUDGET = 200;

  /** A fence also stops a join from pruning partitions, which is worth much planning time. */
  private static final int BUDGET_UNDER_PRUNING_JOIN = 20_000;

  /** A predicate that is large without repeating itself is no larger inlined. */
  private static final int MIN_GROWTH = 4;

  StopFilterExplosion() {
    super(RuleName.StopFilterExplosion, Filter.class);
  }

  static boolean hasWork(LogicalPlan plan) {
    Set<LogicalPlan> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Filter filter : Trees.nodesOf(Filter.class, plan).toList()) {
      if (!seen.contains(filter)) {
        Pipeline run = Pipeline.endingAt(filter);
        if (explodes(run)) {
          return true;
        }
        seen.addAll(run.operators());
      }
    }
    return false;
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Filter top, Context<LogicalPlan> context) {
    // The topmost filter of a run serves those below it.
    if (context.ancestors().stream()
            .takeWhile(Pipeline::continuesThrough)
            .anyMatch(Filter.class::isInstance)
        && Pipeline.continuesThrough(top)) {
      return skipped();
    }
    Pipeline run = Pipeline.endingAt(top);
    if (!explodes(run)) {
      return skipped();
    }
    int budget = mayBePrunedByJoin(run.base(), context) ? BUDGET_UNDER_PRUNING_JOIN : BUDGET;
    Definitions columns = run.definitions();
    List<Expression> conjuncts = run.conjuncts();
    List<Expression> exploding = new ArrayList<>();
    double largest = 0;
    Set<ExprId> guarded = new HashSet<>();
    LogicalPlan plan = run.base();
    for (Expression conjunct : conjuncts) {
      double size = explosion(conjunct, columns);
      if (size <= budget) {
        plan = new Filter(columns.inline(conjunct), plan);
        continue;
      }
      exploding.add(conjunct);
      largest = Math.max(largest, size);
      List<Alias> needed = columns.take(columns.neededBy(List.of(conjunct)));
      LogicalPlan computed = Definitions.compute(needed, plan);
      if (UserChecks.anywhereIn(new Filter(conjunct, computed))) {
        return declined(Reason.USER_CHECK, subject(exploding));
      }
      if (!EagerEvaluation.addsNoError(conjunct, needed) || mayFailWithoutFilter(run.base())) {
        return declined(MAY_FAIL, subject(exploding));
      }
      needed.forEach(alias -> guarded.add(alias.exprId()));
      plan = new Filter(conjunct, new Fence(computed, Set.copyOf(guarded)));
    }
    if (exploding.isEmpty()) {
      return skipped();
    }
    if (context.placementMatters() && Trees.nodes(run.base()).count() > 1) {
      return declined(Reason.PLACEMENT_MATTERS, subject(exploding));
    }
    for (Project project : run.projections()) {
      plan = Definitions.compute(columns.take(Definitions.in(project).toList()), plan);
    }
    LogicalPlan result = Definitions.keep(top.output(), plan);
    String evidence =
        String.format(Locale.ROOT, "pushed down, it would have about %.2g nodes", largest);
    return applied(() -> result, FENCED, subject(exploding), evidence);
  }

  private static boolean explodes(Pipeline run) {
    Definitions columns = run.definitions();
    return run.conjuncts().stream().anyMatch(conjunct -> explosion(conjunct, columns) > BUDGET);
  }

  /** The size of the conjunct when pushed down, or 0 if that is in proportion to its parts. */
  private static double explosion(Expression conjunct, Definitions columns) {
    double inlined = columns.inlinedSize(conjunct);
    if (inlined <= BUDGET) {
      return 0;
    }
    long written =
        Trees.nodes(conjunct).count()
            + columns.neededBy(List.of(conjunct)).stream()
                .mapToLong(alias -> Trees.nodes((Expression) alias).count())
                .sum();
    return inlined > (double) MIN_GROWTH * written ? inlined : 0;
  }

  /** Spark would push the filter on into the base, past columns that may rely on it. */
  private static boolean mayFailWithoutFilter(LogicalPlan base) {
    return Trees.nodes(
            base,
            node ->
                !node.children().isEmpty()
                    && !(node instanceof Project && RowPlacement.matters(node)))
        .flatMap(node -> Scala.stream(node.expressions()))
        .anyMatch(expression -> !EagerEvaluation.neverFails(expression));
  }

  private static boolean mayBePrunedByJoin(LogicalPlan base, Context<LogicalPlan> context) {
    return context.ancestors().stream().anyMatch(Join.class::isInstance)
        && Trees.leaves(base)
            .anyMatch(
                leaf ->
                    leaf instanceof DataSourceV2Relation
                        || Inputs.files(leaf)
                            .filter(files -> !files.partitionSchema().isEmpty())
                            .isPresent());
  }

  private static String subject(List<Expression> conjuncts) {
    return "filter on " + Expressions.columnNames(conjuncts);
  }
}
