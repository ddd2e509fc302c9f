package dev.bellows.chain;

import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.SparkLine;
import dev.bellows.catalyst.Trees;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import scala.Function1;

/**
 * A chain in a normalized plan, which Spark uses both as the key of a cache and as the start of a
 * run. As a key it behaves as the stock plan. For a run Spark clones the plan twice, just before it
 * looks for caches and just before it optimizes, and has no other hook at either point. So the
 * first clone exposes the last cached link, and the second becomes stock operators.
 */
public final class SealedChain extends Chain {
  private static final long serialVersionUID = 1;

  /** What the next clone is for. */
  enum Next {
    CACHE_LOOKUP,
    OPTIMIZER
  }

  private final transient SparkSession session;
  private final Next next;

  public SealedChain(Steps steps, LogicalPlan base, SparkSession session, Next next) {
    super(steps, base);
    this.session = session;
    this.next = next;
  }

  @Override
  protected List<Object> arguments() {
    return List.of(steps, base, session, next);
  }

  @Override
  Chain over(LogicalPlan newBase) {
    return new SealedChain(steps, newBase, session, next);
  }

  /** Spark asks this of a cache's key to learn whether it was built on another cache. */
  @Override
  public boolean exists(Function1<LogicalPlan, Object> test) {
    return links().stream().anyMatch(link -> (boolean) test.apply(link)) || base.exists(test);
  }

  @Override
  public LogicalPlan clone() {
    return next == Next.CACHE_LOOKUP
        ? exposingCachedLink()
        : MergeSteps.merge(steps.last().history(), base.clone());
  }

  private LogicalPlan exposingCachedLink() {
    SealedChain whole = new SealedChain(steps, base.clone(), session, Next.OPTIMIZER);
    if (session.sharedState().cacheManager().isEmpty()) {
      return whole;
    }
    // Spark lifts a hint out of a cached plan only through its own operators.
    if (Trees.nodes(base).anyMatch(ResolvedHint.class::isInstance)) {
      return whole.unfold();
    }
    List<LogicalPlan> links = whole.links();
    links.forEach(LogicalPlan::canonicalized);
    int cached = links.size() - 1;
    while (cached >= 0 && !SparkLine.isCached(session, links.get(cached))) {
      cached--;
    }
    if (cached < 0) {
      return whole;
    }
    if (cached == links.size() - 1) {
      return links.get(cached);
    }
    Step last = null;
    for (Step step : steps.last().history().subList(cached + 1, links.size())) {
      last = step.after(last);
    }
    Steps rest = new Steps(requireNonNull(last), steps.output());
    return new SealedChain(rest, links.get(cached), session, Next.OPTIMIZER);
  }
}
