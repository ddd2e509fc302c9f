package dev.bellows.chain;

import dev.bellows.catalyst.LogicalNode;
import dev.bellows.catalyst.Scala;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.collection.immutable.Seq;

/** A plan node that stands for a run of projections and filters over its child. */
abstract class Chain extends LogicalNode {
  private static final long serialVersionUID = 1;

  /** Not a Scala collection, so that Spark does not search the columns for expressions. */
  record Steps(Step last, Seq<Attribute> output) {
    @Override
    public boolean equals(Object other) {
      return other instanceof Steps steps && last.equals(steps.last);
    }

    @Override
    public int hashCode() {
      return last.hashCode();
    }
  }

  final transient Steps steps;
  final LogicalPlan base;

  Chain(Steps steps, LogicalPlan base) {
    this.steps = steps;
    this.base = base;
  }

  /** The same kind of node over a base with the same columns. */
  abstract Chain over(LogicalPlan newBase);

  /** The stock operators that this node stands for, from the lowest up. */
  final List<LogicalPlan> links() {
    return links(steps.last().history(), base);
  }

  final LogicalPlan unfold() {
    return top(links());
  }

  @Override
  protected final List<LogicalPlan> inputs() {
    return List.of(base);
  }

  /** Spark gives the base new columns for a self-join or for {@code _metadata}. */
  @Override
  protected final LogicalPlan withInputs(List<LogicalPlan> inputs) {
    LogicalPlan newBase = inputs.get(0);
    List<Attribute> before = Scala.list(base.output());
    List<Attribute> after = Scala.list(newBase.output());
    if (before.equals(after)) {
      return over(newBase);
    }
    Map<ExprId, ExprId> renewed = new HashMap<>();
    for (int i = 0; i < before.size(); i++) {
      if (!newBase.outputSet().contains(before.get(i))) {
        renewed.put(before.get(i).exprId(), after.get(i).exprId());
      }
    }
    LogicalPlan plan = newBase;
    for (LogicalPlan link : links()) {
      plan =
          link.withNewChildren(Scala.seqOf(plan))
              .transformExpressionsUp(
                  Scala.everywhere(
                      node ->
                          node instanceof AttributeReference column
                                  && renewed.containsKey(column.exprId())
                              ? column.withExprId(renewed.get(column.exprId()))
                              : node));
      plan.copyTagsFrom(link);
    }
    return plan;
  }

  @Override
  public final Seq<Attribute> output() {
    return steps.output();
  }

  @Override
  public final Seq<Attribute> metadataOutput() {
    return Scala.seq(Scala.list(base.metadataOutput()));
  }

  /** The steps may read any column, so none may be pruned. */
  @Override
  public final AttributeSet references() {
    return base.outputSet();
  }

  /** Caches and {@code sameSemantics} see exactly the plan that stock Spark would have. */
  @Override
  public final LogicalPlan doCanonicalize() {
    List<LogicalPlan> links = links();
    // From the bottom up, each call finds its child done and does not recurse.
    links.forEach(LogicalPlan::canonicalized);
    return top(links).canonicalized();
  }

  @Override
  public final String simpleString(int maxFields) {
    return "%s (%d steps, %d columns)".formatted(nodeName(), steps.last().count(), output().size());
  }

  private static List<LogicalPlan> links(List<Step> steps, LogicalPlan base) {
    List<LogicalPlan> links = new ArrayList<>(steps.size());
    LogicalPlan plan = base;
    for (Step step : steps) {
      plan = step.rebuild(plan);
      if (base.analyzed()) {
        plan.setAnalyzed();
      }
      links.add(plan);
    }
    return links;
  }

  private static LogicalPlan top(List<LogicalPlan> links) {
    return links.get(links.size() - 1);
  }
}
