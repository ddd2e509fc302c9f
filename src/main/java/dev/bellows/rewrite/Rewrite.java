package dev.bellows.rewrite;

import org.apache.spark.sql.catalyst.plans.QueryPlan;

/**
 * One rule: it looks at a node and says what to do. {@link Driver} does the rest.
 *
 * @param <P> logical or physical plan
 * @param <N> the nodes that the rule is shown
 */
public abstract class Rewrite<P extends QueryPlan<P>, N extends P> {
  private final RuleName name;
  private final Class<N> nodeType;

  protected Rewrite(RuleName name, Class<N> nodeType) {
    this.name = name;
    this.nodeType = nodeType;
  }

  protected abstract Outcome<P> rewrite(N node, Context<P> context);

  /** Whether the rule is shown only the root of a plan. */
  protected boolean rootOnly() {
    return false;
  }

  /** How often the plan may be walked, for a rule whose change to one node opens another. */
  protected int mostPasses() {
    return 1;
  }

  final RuleName name() {
    return name;
  }

  final boolean accepts(P node) {
    return nodeType.isInstance(node);
  }

  final Outcome<P> applyTo(P node, Context<P> context) {
    return rewrite(nodeType.cast(node), context);
  }
}
