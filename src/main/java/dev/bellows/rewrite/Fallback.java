package dev.bellows.rewrite;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a rule's failure from the job: it is logged once, reported, and planning goes on. */
public final class Fallback {
  private static final Logger LOG = LoggerFactory.getLogger(Fallback.class);
  private static final Set<RuleName> LOGGED = ConcurrentHashMap.newKeySet();

  /** Spark 3.5 has no error class for it. */
  private static final Pattern CANCELLED =
      Pattern.compile("(\\[SPARK_JOB_CANCELLED] )?Job \\d+ cancelled");

  private final SparkSession session;
  private final RuleName rule;
  private final boolean rethrow;

  public Fallback(SparkSession session, RuleName rule) {
    this(session, rule, Utils.isTesting());
  }

  Fallback(SparkSession session, RuleName rule, boolean rethrow) {
    this.session = session;
    this.rule = rule;
    this.rethrow = rethrow;
  }

  /** What {@code work} gives, or if it fails what stock Spark would have had. */
  public <T> T attempt(Supplier<T> work, Supplier<T> asOnStock) {
    try {
      return work.get();
    } catch (Exception | LinkageError | AssertionError | StackOverflowError failure) {
      if (rethrow || isCancellation(failure)) {
        throw failure;
      }
      report(failure);
      return asOnStock.get();
    }
  }

  private void report(Throwable failure) {
    if (LOGGED.add(rule)) {
      // The message may quote data, so only the class and the stack are logged.
      Throwable withoutMessage = new Throwable(failure.getClass().getName());
      withoutMessage.setStackTrace(failure.getStackTrace());
      LOG.warn("Bellows rule {} failed; the plan is left as it was", rule, withoutMessage);
    }
    try {
      Journal.record(session, Decision.failed(rule, failure));
    } catch (RuntimeException | LinkageError journalIsWhatFailed) {
      LOG.debug("Bellows could not record the failure", journalIsWhatFailed);
    }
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
}
