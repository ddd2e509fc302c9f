package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Fallback;
import dev.bellows.rewrite.RuleName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Turns a chain into stock operators, with neighbouring independent steps in one projection, so
 * that the optimizer does not have to walk them one by one.
 *
 * <p>No expression is put inside another; that stays with Spark. Spark inlines a computed column
 * only where a projection uses each of them once, and whether a guarded error fires depends on it.
 * So a step joins a projection only if it reads no computed column that is new to that projection.
 */
final class MergeSteps {
  private final Set<ExprId> computed = new HashSet<>();
  private LogicalPlan plan;
  private @Nullable List<NamedExpression> openColumns;
  private Set<ExprId> openReads = new HashSet<>();

  private MergeSteps(LogicalPlan base) {
    this.plan = base;
    Trees.nodesOf(Project.class, base).forEach(project -> note(Scala.list(project.expressions())));
  }

  static LogicalPlan merge(FoldedChain chain, SparkSession session) {
    return new Fallback(session, RuleName.FoldColumnChain)
        .attempt(() -> merged(chain), chain::unfold);
  }

  private static LogicalPlan merged(FoldedChain chain) {
    MergeSteps merger = new MergeSteps(chain.base);
    chain.steps.last().history().forEach(merger::add);
    merger.close();
    return merger.plan;
  }

  private void add(Step step) {
    List<Expression> expressions = step.expressions();
    if (step.isFilter()
        || step.rearranges()
        || !expressions.stream().allMatch(Expression::deterministic)) {
      close();
      plan = step.rebuild(plan);
    } else {
      if (openColumns == null || !tryRename(step, openColumns)) {
        addProjection(step, computedColumnsReadBy(expressions));
      }
    }
    note(expressions);
  }

  private void addProjection(Step step, Set<ExprId> reads) {
    if (openColumns == null || !openReads.containsAll(reads)) {
      close();
      openColumns = Scala.list(plan.output());
      openReads = reads;
    }
    openColumns = step.columns(openColumns);
  }

  /** A step that only renames columns uses each of them once, so Spark would merge it too. */
  private boolean tryRename(Step step, List<NamedExpression> input) {
    List<NamedExpression> added = step.added();
    if (!added.stream()
        .allMatch(column -> column instanceof Alias alias && alias.child() instanceof Attribute)) {
      return false;
    }
    Map<ExprId, NamedExpression> unused = new HashMap<>();
    input.forEach(column -> unused.put(column.exprId(), column));
    step.columns(input).forEach(column -> unused.remove(column.exprId()));
    List<NamedExpression> renamed = new ArrayList<>();
    for (NamedExpression column : added) {
      Alias alias = (Alias) column;
      NamedExpression old = unused.remove(((Attribute) alias.child()).exprId());
      if (old == null) {
        return false;
      }
      renamed.add(old instanceof Alias definition ? named(alias, definition.child()) : alias);
    }
    openColumns = step.computing(renamed).columns(input);
    return true;
  }

  /** The value under the name, id and metadata of an alias. */
  static Alias named(Alias name, Expression value) {
    return new Alias(
        value,
        name.name(),
        name.exprId(),
        name.qualifier(),
        Option.apply(name.metadata()),
        name.nonInheritableMetadataKeys());
  }

  private void close() {
    if (openColumns != null) {
      plan = new Project(Scala.seq(openColumns), plan);
      openColumns = null;
    }
  }

  private Set<ExprId> computedColumnsReadBy(List<Expression> expressions) {
    return expressions.stream()
        .flatMap(expression -> Trees.nodesOf(Attribute.class, expression))
        .map(Attribute::exprId)
        .filter(computed::contains)
        .collect(Collectors.toCollection(HashSet::new));
  }

  private void note(List<Expression> expressions) {
    for (Expression expression : expressions) {
      if (expression instanceof Alias alias) {
        computed.add(alias.exprId());
        // An alias may take over the id of the column that it replaces.
        openReads.remove(alias.exprId());
      }
    }
  }
}
