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

/** A run of projections and filters over its child, which Spark's analyzer passes in one step. */
public final class FoldedChain extends LogicalNode {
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

  public FoldedChain(Steps steps, LogicalPlan base) {
    this.steps = steps;
    this.base = base;
  }

  /** A chain that the analyzer need not visit. */
  static FoldedChain analyzed(Step last, List<Attribute> output, LogicalPlan base) {
    FoldedChain chain = new FoldedChain(new Steps(last, Scala.seq(output)), base);
    chain.setAnalyzed();
    return chain;
  }

  /** The last step, with the tags that a DataFrame has since put on this node. */
  Step lastStep() {
    return steps.last().taggedLike(this);
  }

  @Override
  protected List<Object> arguments() {
    return List.of(steps, base);
  }

  /** The stock operators that this node stands for, from the lowest up. */
  List<LogicalPlan> links() {
    return links(lastStep().history(), base);
  }

  LogicalPlan unfold() {
    return top(links());
  }

  @Override
  protected List<LogicalPlan> inputs() {
    return List.of(base);
  }

  /** Spark gives the base new columns for a self-join or for {@code _metadata}. */
  @Override
  protected LogicalPlan withInputs(List<LogicalPlan> inputs) {
    LogicalPlan newBase = inputs.get(0);
    List<Attribute> before = Scala.list(base.output());
    List<Attribute> after = Scala.list(newBase.output());
    if (before.equals(after)) {
      return new FoldedChain(steps, newBase);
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
  public Seq<Attribute> output() {
    return steps.output();
  }

  @Override
  public Seq<Attribute> metadataOutput() {
    return Scala.seq(Scala.list(base.metadataOutput()));
  }

  /** The steps may read any column, so none may be pruned. */
  @Override
  public AttributeSet references() {
    return base.outputSet();
  }

  /** Caches and {@code sameSemantics} see exactly the plan that stock Spark would have. */
  @Override
  public LogicalPlan doCanonicalize() {
    List<LogicalPlan> links = links();
    // From the bottom up, each call finds its child done and does not recurse.
    links.forEach(LogicalPlan::canonicalized);
    return top(links).canonicalized();
  }

  @Override
  public String simpleString(int maxFields) {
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
