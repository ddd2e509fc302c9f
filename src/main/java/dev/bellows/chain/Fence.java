package dev.bellows.chain;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.PassThroughNode;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.collection.immutable.Seq;

/** A node that Spark's optimizer pushes no filter through. It has no physical counterpart. */
public final class Fence extends PassThroughNode {
  private static final long serialVersionUID = 1;

  /** The columns whose definitions are too large to put in a filter. */
  private final Set<ExprId> guarded;

  public Fence(LogicalPlan child, Set<ExprId> guarded) {
    super(child);
    this.guarded = guarded;
  }

  @Override
  protected List<Object> arguments() {
    return List.of(child(), guarded);
  }

  @Override
  protected LogicalPlan withInputs(List<LogicalPlan> inputs) {
    return new Fence(inputs.get(0), guarded);
  }

  /** Ids differ between equal plans. */
  @Override
  public LogicalPlan doCanonicalize() {
    return child().canonicalized();
  }

  /** Sends on the conjuncts that are cheap, and safe on the rows that the others would remove. */
  public static final class PassSafePredicates extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      return Trees.nodes(plan).anyMatch(Fence.class::isInstance)
          ? plan.transformDown(Scala.everywhere(PassSafePredicates::pass))
          : plan;
    }

    private static LogicalPlan pass(LogicalPlan node) {
      if (!(node instanceof Filter filter) || !(filter.child() instanceof Fence fence)) {
        return node;
      }
      Map<Boolean, List<Expression>> byPassing =
          Expressions.conjuncts(filter.condition()).stream()
              .collect(
                  Collectors.partitioningBy(
                      conjunct ->
                          SafeExpressions.neverFails(conjunct)
                              && Definitions.idsReadBy(conjunct)
                                  .noneMatch(fence.guarded::contains)));
      List<Expression> passing = byPassing.getOrDefault(true, List.of());
      List<Expression> staying = byPassing.getOrDefault(false, List.of());
      if (passing.isEmpty()) {
        return node;
      }
      Fence lowered = new Fence(new Filter(Expressions.and(passing), fence.child()), fence.guarded);
      return staying.isEmpty() ? lowered : new Filter(Expressions.and(staying), lowered);
    }
  }

  /** Plans a fence as its child. */
  public static final class Remove extends SparkStrategy {
    @Override
    public Seq<SparkPlan> apply(LogicalPlan plan) {
      return Scala.seq(plan instanceof Fence fence ? List.of(planLater(fence.child())) : List.of());
    }
  }
}
