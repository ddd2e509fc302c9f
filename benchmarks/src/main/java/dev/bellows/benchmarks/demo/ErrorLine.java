package dev.bellows.benchmarks.demo;

import dev.bellows.benchmarks.UserError;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;

/** Reduces an exception to the one line that says what went wrong. */
final class ErrorLine {
  private ErrorLine() {}

  static String of(Throwable failure) {
    // Spark wraps a task's error in general ones; the innermost of its own is the most specific.
    Throwable cause =
        ExceptionUtils.getThrowableList(failure).stream()
            .filter(e -> e instanceof SparkThrowable || e instanceof UserError)
            .reduce((outer, inner) -> inner)
            .orElse(null);
    String message = cause == null ? failure.toString() : cause.getMessage();
    return message.strip().lines().findFirst().orElse(failure.toString());
  }
}
