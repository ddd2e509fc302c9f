package dev.bellows.report;

import dev.bellows.catalyst.Origins;
import dev.bellows.catalyst.Trees;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Finds the user's file and line in what Spark records of an action. */
final class CallSites {
  private static final Pattern SHORT_FORM = Pattern.compile("\\S+ at (.*\\D:[1-9]\\d*)");
  private static final Pattern FRAME =
      Pattern.compile("(?:[^/(]*+/)*+([^(]++)\\((.+:[1-9]\\d*)\\)");

  /** The callers that stand between Spark and a program in another process. */
  private static final Pattern GATEWAY =
      Pattern.compile("(java|jdk|sun|scala|py4j|org\\.apache\\.(spark|hive))\\..*");

  private CallSites() {}

  /** For programs outside the JVM; within it, only the stack trace tells whose line it is. */
  static Optional<String> inShortForm(String text) {
    Matcher site = SHORT_FORM.matcher(text);
    return !StringUtils.containsAny(text, ".java:", ".scala:") && site.matches()
        ? Optional.of(site.group(1))
        : Optional.empty();
  }

  /** Spark's trace starts with its own method, then that method's caller. */
  static Optional<String> inStackTrace(String trace) {
    return trace
        .lines()
        .skip(1)
        .findFirst()
        .map(FRAME::matcher)
        .filter(frame -> frame.matches() && !GATEWAY.matcher(frame.group(1)).matches())
        .map(frame -> frame.group(2));
  }

  /** PySpark names no line for most actions, but does for the columns of the query. */
  static Optional<String> near(LogicalPlan plan) {
    return Trees.nodes(plan)
        .flatMap(Trees::expressions)
        .flatMap(expression -> Origins.pythonLine(expression).stream())
        .findFirst()
        .map(line -> "near " + line);
  }
}
