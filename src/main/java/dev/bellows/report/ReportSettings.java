package dev.bellows.report;

import static java.util.stream.Collectors.toSet;

import dev.bellows.rewrite.AdviceName;
import dev.bellows.rewrite.Settings;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.util.Utils$;
import scala.Option;

/** The settings that a query ran under, parsed once, since every trap asks for them. */
public record ReportSettings(
    boolean enabled, Set<AdviceName> advice, long minBytes, long targetFileSize) {

  private static final Map<Map<String, String>, ReportSettings> PARSED =
      Collections.synchronizedMap(new LRUMap<>(16));

  /**
   * Reads the settings as they were when an execution started; the session may have moved on.
   *
   * @param modified the session's own settings, from the execution's start event
   */
  static ReportSettings of(scala.collection.Map<String, String> modified, SparkSession session) {
    Map<String, String> values = new HashMap<>();
    for (String key : Settings.keys()) {
      Option<String> value =
          modified.contains(key) ? modified.get(key) : session.sharedState().conf().getOption(key);
      if (value.isDefined()) {
        boolean hidden = value.get().equals(Utils$.MODULE$.REDACTION_REPLACEMENT_TEXT());
        values.put(key, hidden ? session.conf().get(key) : value.get());
      }
    }
    return PARSED.computeIfAbsent(values, ReportSettings::parse);
  }

  private static ReportSettings parse(Map<String, String> values) {
    SQLConf conf = new SQLConf();
    values.forEach(conf::setConfString);
    Settings settings = Settings.of(conf);
    return new ReportSettings(
        settings.enabled(),
        Arrays.stream(AdviceName.values()).filter(settings::isOn).collect(toSet()),
        settings.minBytes(),
        settings.targetFileSize());
  }
}
