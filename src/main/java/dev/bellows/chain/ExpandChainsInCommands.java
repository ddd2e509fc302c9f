package dev.bellows.chain;

import dev.bellows.catalyst.SparkLine;
import dev.bellows.catalyst.Tag;
import dev.bellows.catalyst.Trees;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.AnalysisHelper;
import org.apache.spark.sql.catalyst.plans.logical.AnalysisOnlyCommand;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Leaves only stock nodes in a write, whose analyzed plan lineage and authorization plug-ins read.
 * A write runs at once and is never cached, so its steps can be merged now.
 */
public final class ExpandChainsInCommands extends Rule<LogicalPlan> {
  /** On what a chain became, for the report. */
  static final Tag<Integer> STEPS = new Tag<>("foldedSteps");

  private final SparkSession session;

  public ExpandChainsInCommands(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!(plan instanceof Command)) {
      return plan;
    }
    // Some commands hold their query in a field that is not a child.
    Object[] arguments =
        IntStream.range(0, plan.productArity()).mapToObj(plan::productElement).toArray();
    boolean changed = false;
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] instanceof LogicalPlan query && Chains.anyIn(query)) {
        arguments[i] =
            AnalysisHelper.allowInvokingTransformsInAnalyzer(
                () -> keepsItsQuery(plan) ? Chains.unfoldAll(query) : expand(query));
        changed = true;
      }
    }
    return changed ? plan.makeCopy(arguments) : plan;
  }

  /** A view outlives its command, and must match the caches that are made later. */
  private static boolean keepsItsQuery(LogicalPlan command) {
    return command instanceof AnalysisOnlyCommand && Lookthrough.keepsOrRewritesItsInput(command);
  }

  private LogicalPlan expand(LogicalPlan query) {
    LogicalPlan exposed = CachedLinks.expose(query, session);
    LogicalPlan merged =
        Chains.replace(
            exposed,
            chain -> STEPS.set(MergeSteps.merge(chain, session), chain.steps.last().count()));
    // Merging changes what the operators above a chain match in the cache.
    boolean meetsCache =
        !session.sharedState().cacheManager().isEmpty()
            && (Trees.nodes(exposed, Chains::anyIn).anyMatch(this::isCached)
                || Trees.nodes(merged, node -> !node.analyzed()).anyMatch(this::isCached));
    LogicalPlan result = meetsCache ? Chains.unfoldAll(query) : merged;
    if (query.analyzed()) {
      result.setAnalyzed();
    }
    return result;
  }

  private boolean isCached(LogicalPlan node) {
    return SparkLine.isCached(session, node);
  }
}
