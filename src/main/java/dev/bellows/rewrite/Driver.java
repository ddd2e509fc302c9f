package dev.bellows.rewrite;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.util.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@link Rewrite} as a Catalyst rule. It owns the switches, the walk from the root down, the
 * check that a node's columns are unchanged, the fallback and the record of decisions.
 */
public final class Driver<P extends QueryPlan<P>> extends Rule<P> {
  private static final Logger LOG = LoggerFactory.getLogger(Driver.class);
  private static final Set<RuleName> LOGGED_FAILURES = ConcurrentHashMap.newKeySet();

  /** Spark 3.5 has no error class for it. */
  private static final Pattern CANCELLED =
      Pattern.compile("(\\[SPARK_JOB_CANCELLED] )?Job \\d+ cancelled");

  private final SparkSession session;
  private final Rewrite<P, ?> rewrite;
  private final boolean rethrow;

  public Driver(SparkSession session, Rewrite<P, ?> rewrite) {
    this(session, rewrite, Utils.isTesting());
  }

  Driver(SparkSession session, Rewrite<P, ?> rewrite, boolean rethrow) {
    this.session = session;
    this.rewrite = rewrite;
    this.rethrow = rethrow;
  }

  @Override
  public String ruleName() {
    return rewrite.getClass().getName();
  }

  @Override
  public P apply(P plan) {
    try {
      Journal.noteQueryOnThisThread();
      Settings settings = Settings.of(session);
      if (!settings.isOn(rewrite.name()) || !hasWork(plan)) {
        return plan;
      }
      Pass pass = new Pass(plan, settings);
      P result = pass.visit(plan);
      pass.decisions.forEach(decision -> Journal.record(session, decision));
      return result;
    } catch (Exception | LinkageError | AssertionError | StackOverflowError failure) {
      if (rethrow || isCancellation(failure)) {
        throw failure;
      }
      report(failure);
      return plan;
    }
  }

  private void report(Throwable failure) {
    if (LOGGED_FAILURES.add(rewrite.name())) {
      // The message may quote data, so only the class and the stack are logged.
      Throwable withoutMessage = new Throwable(failure.getClass().getName());
      withoutMessage.setStackTrace(failure.getStackTrace());
      LOG.warn(
          "Bellows rule {} failed; the plan is left as it was", rewrite.name(), withoutMessage);
    }
    try {
      Journal.record(session, Decision.failed(rewrite.name(), failure));
    } catch (RuntimeException | LinkageError journalIsWhatFailed) {
      LOG.debug("Bellows could not record the failure", journalIsWhatFailed);
    }
  }

  private boolean hasWork(P plan) {
    boolean matches =
        rewrite.rootOnly() ? rewrite.accepts(plan) : Trees.nodes(plan).anyMatch(rewrite::accepts);
    // A stream's state and checkpoints depend on its plan.
    return matches && !(plan instanceof LogicalPlan logical && logical.isStreaming());
  }

  /** Swallowing a cancellation would let the cancelled query run on. */
  private static boolean isCancellation(Throwable failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .anyMatch(
            cause ->
                cause instanceof InterruptedException
                    || (cause instanceof SparkException
                        && CANCELLED.matcher(String.valueOf(cause.getMessage())).lookingAt()));
  }

  private final class Pass {
    private final Deque<P> ancestors = new ArrayDeque<>();
    private final List<Decision> decisions = new ArrayList<>();
    private final Context<P> context;

    Pass(P root, Settings settings) {
      this.context = new Context<>(session, settings, root, ancestors);
    }

    P visit(P node) {
      P result = rewrite.accepts(node) ? carryOut(rewrite.applyTo(node, context), node) : node;
      if (rewrite.rootOnly()) {
        return result;
      }
      ancestors.push(result);
      result = result.mapChildren(this::visit);
      ancestors.pop();
      return result;
    }

    private P carryOut(Outcome<P> outcome, P node) {
      RuleName rule = rewrite.name();
      if (outcome instanceof Outcome.Declined<P> declined) {
        decisions.add(
            Decision.declined(rule, declined.reason(), declined.subject(), declined.evidence()));
      } else if (outcome instanceof Outcome.Applied<P> applied) {
        decisions.add(
            Decision.applied(rule, applied.reason(), applied.subject(), applied.evidence())
                .under(context.settings()));
        return replace(node, applied.replacement());
      } else if (outcome instanceof Outcome.AppliedSilently<P> applied) {
        return replace(node, applied.replacement());
      }
      return node;
    }

    private P replace(P node, Supplier<P> replacement) {
      if (context.settings().dryRun()) {
        return node;
      }
      P result = replacement.get();
      // During analysis a node may have no columns yet.
      boolean hasColumns = !(node instanceof LogicalPlan logical) || logical.resolved();
      if (hasColumns && !sameColumns(Scala.list(node.output()), Scala.list(result.output()))) {
        throw new IllegalStateException(
            rewrite.name() + " changed the columns of " + node.nodeName());
      }
      return result;
    }
  }

  private static boolean sameColumns(List<Attribute> before, List<Attribute> after) {
    if (before.size() != after.size()) {
      return false;
    }
    for (int i = 0; i < before.size(); i++) {
      Attribute old = before.get(i);
      Attribute now = after.get(i);
      if (!old.exprId().equals(now.exprId())
          || !old.name().equals(now.name())
          || !old.dataType().equals(now.dataType())
          || old.nullable() != now.nullable()) {
        return false;
      }
    }
    return true;
  }
}
