package dev.bellows.rewrite;

import static java.util.Comparator.comparingInt;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.unsafe.types.UTF8String;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns, once each, of settings and rule names that do not exist. Spark accepts any key. */
public final class WarnOfMisspellings extends Rule<LogicalPlan> {
  private static final Logger LOG = LoggerFactory.getLogger(WarnOfMisspellings.class);
  private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();
  private static final List<String> RULES_AND_GROUPS =
      Stream.concat(
              Arrays.stream(RuleName.values())
                  .flatMap(rule -> Stream.of(rule.name(), rule.group())),
              Arrays.stream(AdviceName.values())
                  .flatMap(advice -> Stream.of(advice.text(), AdviceName.GROUP)))
          .toList();

  private final SparkSession session;

  public WarnOfMisspellings(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    List<String> keys = Settings.keys();
    // Unlike getAllConfs, this copies only the keys.
    for (String key : List.copyOf(session.sessionState().conf().settings().keySet())) {
      if (key.regionMatches(true, 0, Setting.PREFIX, 0, Setting.PREFIX.length())
          && !keys.contains(key)) {
        warn("setting", key, keys);
      }
    }
    for (String name : Settings.of(session).excludedRules()) {
      if (RULES_AND_GROUPS.stream().noneMatch(name::equalsIgnoreCase)) {
        warn("rule in spark.bellows.excludedRules", name, RULES_AND_GROUPS);
      }
    }
    return plan;
  }

  private static void warn(String what, String typed, List<String> real) {
    if (WARNED.add(typed)) {
      String nearest =
          Collections.min(
              real, comparingInt(name -> folded(name).levenshteinDistance(folded(typed))));
      LOG.warn("Bellows ignores the unknown {}: '{}'. Did you mean '{}'?", what, typed, nearest);
    }
  }

  private static UTF8String folded(String name) {
    return UTF8String.fromString(name.toLowerCase(Locale.ROOT));
  }
}
