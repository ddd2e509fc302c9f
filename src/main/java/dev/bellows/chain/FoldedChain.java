package dev.bellows.chain;

import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** A chain in a DataFrame's analyzed plan, where Spark's analyzer passes it in one step. */
public final class FoldedChain extends Chain {
  private static final long serialVersionUID = 1;

  public FoldedChain(Steps steps, LogicalPlan base) {
    super(steps, base);
  }

  @Override
  protected List<Object> arguments() {
    return List.of(steps, base);
  }

  @Override
  Chain over(LogicalPlan newBase) {
    return new FoldedChain(steps, newBase);
  }
}
