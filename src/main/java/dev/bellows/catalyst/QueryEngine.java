package dev.bellows.catalyst;

import java.util.List;
import org.apache.spark.sql.SparkSession;

/** What runs a session's operators. Native engines put theirs in through columnar rules. */
public enum QueryEngine {
  SPARK,
  COMET,
  /** Some other plug-in may replace operators, and what it can run is not known. */
  UNKNOWN;

  public static QueryEngine of(SparkSession session) {
    List<String> foreign =
        Scala.stream(session.sessionState().columnarRules())
            .map(rule -> rule.getClass().getName())
            .filter(name -> !name.startsWith("dev.bellows."))
            .toList();
    if (!foreign.stream().allMatch(name -> name.startsWith("org.apache.comet."))) {
      return UNKNOWN;
    }
    if (foreign.isEmpty() || !isOn("spark.comet.enabled", session)) {
      return SPARK;
    }
    return isOn("spark.comet.exec.enabled", session) ? COMET : UNKNOWN;
  }

  private static boolean isOn(String key, SparkSession session) {
    return Boolean.parseBoolean(session.sessionState().conf().getConfString(key, "true").trim());
  }
}
