package dev.bellows.rewrite;

import java.util.Locale;

/** The public name of every piece of advice, as reports and {@code excludedRules} spell it. */
public enum AdviceName {
  PYTHON_UDF,
  JOIN_KEY_TYPES,
  UNUSED_CACHE,
  MISSING_CACHE,
  LARGE_COLLECT,
  REPEATED_COUNT,
  QUERY_LOOP,
  GLOBAL_SORT,
  PARTITION_CARDINALITY,
  NO_PARTITION_PRUNING,
  LOW_PARALLELISM,
  TOO_MANY_TASKS,
  SMALL_INPUT_FILES,
  TEXT_OUTPUT;

  public static final String GROUP = "advice";

  public String text() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  boolean answersTo(String name) {
    return text().equalsIgnoreCase(name) || GROUP.equalsIgnoreCase(name);
  }
}
