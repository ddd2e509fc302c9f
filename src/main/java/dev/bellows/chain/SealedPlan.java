package dev.bellows.chain;

import dev.bellows.catalyst.PassThroughNode;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Driver;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.Function1;

/**
 * The top of a normalized plan that needs work before the optimizer sees it. Spark uses that plan
 * both as the key of a cache and as the start of a run. As a key, this behaves as the stock plan.
 * For a run Spark clones it twice, just before it looks for caches and just before it optimizes,
 * and offers no other hook at those points on every line. So the first clone exposes cached links,
 * and the second does the work and leaves this node out.
 */
public final class SealedPlan extends PassThroughNode {
  private static final long serialVersionUID = 1;

  /** What the next clone is for. */
  enum Next {
    CACHE_LOOKUP,
    OPTIMIZER
  }

  private final transient SparkSession session;
  private final Next next;

  public SealedPlan(LogicalPlan child, SparkSession session, Next next) {
    super(child);
    this.session = session;
    this.next = next;
  }

  @Override
  protected List<Object> arguments() {
    return List.of(child(), session, next);
  }

  @Override
  protected LogicalPlan withInputs(List<LogicalPlan> inputs) {
    return new SealedPlan(inputs.get(0), session, next);
  }

  @Override
  public LogicalPlan doCanonicalize() {
    return child().canonicalized();
  }

  /** Spark asks this of a cache's key to learn whether it was built on another cache. */
  @Override
  public boolean exists(Function1<LogicalPlan, Object> test) {
    return Trees.nodes(Chains.unfoldAll(child())).anyMatch(node -> (boolean) test.apply(node));
  }

  @Override
  public LogicalPlan clone() {
    LogicalPlan plan = child().clone();
    if (next == Next.CACHE_LOOKUP) {
      return new SealedPlan(CachedLinks.expose(plan, session), session, Next.OPTIMIZER);
    }
    plan = Chains.replace(plan, chain -> MergeSteps.merge(chain, session));
    plan = new Driver<>(session, new StopFilterExplosion()).apply(plan);
    return new Driver<>(session, new BoundCopyConstraints()).apply(plan);
  }
}
