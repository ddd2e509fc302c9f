package dev.bellows.chain;

import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SparkLine;
import dev.bellows.catalyst.Trees;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;

/** Lets Spark find a cache on a link inside a chain. */
final class CachedLinks {
  private CachedLinks() {}

  /** Unfolds each chain up to its last cached link. */
  static LogicalPlan expose(LogicalPlan plan, SparkSession session) {
    return session.sharedState().cacheManager().isEmpty()
        ? plan
        : Chains.replace(plan, chain -> exposeIn(chain, session));
  }

  private static LogicalPlan exposeIn(FoldedChain chain, SparkSession session) {
    // Spark lifts a hint out of a cached plan only through its own operators.
    if (Trees.nodes(chain.base).anyMatch(ResolvedHint.class::isInstance)) {
      return chain.unfold();
    }
    List<LogicalPlan> links = chain.links();
    links.forEach(LogicalPlan::canonicalized);
    int cached = links.size() - 1;
    while (cached >= 0 && !SparkLine.isCached(session, links.get(cached))) {
      cached--;
    }
    if (cached < 0) {
      return chain;
    }
    if (cached == links.size() - 1) {
      return links.get(cached);
    }
    Step last = null;
    for (Step step : chain.lastStep().history().subList(cached + 1, links.size())) {
      last = step.after(last);
    }
    return FoldedChain.analyzed(
        requireNonNull(last), Scala.list(chain.output()), links.get(cached));
  }
}
