package dev.bellows.rewrite;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.BooleanUtils;
import org.apache.commons.lang3.Validate;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/** The {@code spark.bellows.*} settings of a session, read when asked for so that SET works. */
public final class Settings {
  private static final String AUTO = "auto";
  private static final String BOOLEAN = "true or false";
  private static final String SIZE = "a whole number of bytes, or one with a unit: 128m, 128MB, 1g";
  private static final Pattern NAME_SEPARATOR = Pattern.compile("[,\\s]+");
  private static final Pattern SPACE_BEFORE_UNIT = Pattern.compile("(?<=\\d) +(?=\\p{Alpha})");

  private static final Setting<Boolean> ENABLED =
      new Setting<>(
          "enabled",
          "true",
          BOOLEAN,
          Settings::flag,
          "When false, Bellows changes no query and reports nothing.");

  private static final Setting<List<String>> EXCLUDED_RULES =
      new Setting<>(
          "excludedRules",
          "",
          "names separated by commas",
          Settings::names,
          "Rules, advice, or groups of them (chain, filter, join, aggregate, shuffle, write,"
              + " advice), to switch off, separated by commas.");

  private static final Setting<Boolean> DRY_RUN =
      new Setting<>(
          "dryRun",
          "false",
          BOOLEAN,
          Settings::flag,
          "When true, Bellows reports what it would do and changes no plan.");

  private static final Setting<Long> MIN_BYTES =
      new Setting<>(
          "minBytes",
          "16m",
          SIZE,
          Settings::size,
          "Steps of a query that read less than this are left alone. 0 lifts the floor.");

  private static final Setting<OptionalLong> MAX_BROADCAST_SIZE =
      new Setting<>(
          "maxBroadcastSize",
          AUTO,
          AUTO + ", or " + SIZE,
          text -> AUTO.equalsIgnoreCase(text) ? OptionalLong.empty() : OptionalLong.of(size(text)),
          "The largest table that Bellows broadcasts, as built in memory. auto derives it from"
              + " driver and executor memory.");

  private static final Setting<Long> TARGET_FILE_SIZE =
      new Setting<>(
          "targetFileSize",
          "128m",
          SIZE + "; above 0",
          Settings::positiveSize,
          "The file size to aim at when Bellows arranges a write.");

  private static final List<Setting<?>> ALL =
      List.of(ENABLED, EXCLUDED_RULES, DRY_RUN, MIN_BYTES, MAX_BROADCAST_SIZE, TARGET_FILE_SIZE);

  private static final String VERSION = Setting.PREFIX + "version";
  private static final List<String> KEYS =
      Stream.concat(ALL.stream().map(Setting::key), Stream.of(VERSION)).toList();

  private final SQLConf conf;

  private Settings(SQLConf conf) {
    this.conf = conf;
  }

  public static Settings of(SparkSession session) {
    return new Settings(session.sessionState().conf());
  }

  public static Settings of(SQLConf conf) {
    return new Settings(conf);
  }

  /** Makes the settings known to Spark, which loading this class does for all but the version. */
  public static void register(String version) {
    Setting.register(
        VERSION, SQLConf::buildStaticConf, version, "The version of Bellows.", text -> {});
    // A reader that brings its own default, as conf.get(key, null) does, is not shown Spark's.
    Optional.ofNullable(SparkEnv.get()).ifPresent(running -> running.conf().set(VERSION, version));
  }

  public static List<String> keys() {
    return KEYS;
  }

  public boolean isOn(RuleName rule) {
    List<String> excluded = excludedRules();
    return enabled() && (excluded.isEmpty() || excluded.stream().noneMatch(rule::answersTo));
  }

  public boolean isOn(AdviceName advice) {
    return enabled() && excludedRules().stream().noneMatch(advice::answersTo);
  }

  public boolean enabled() {
    return ENABLED.in(conf);
  }

  public boolean dryRun() {
    return DRY_RUN.in(conf);
  }

  public long minBytes() {
    return MIN_BYTES.in(conf);
  }

  /** Empty when it is left to Bellows. */
  public OptionalLong maxBroadcastSize() {
    return MAX_BROADCAST_SIZE.in(conf);
  }

  public long targetFileSize() {
    return TARGET_FILE_SIZE.in(conf);
  }

  List<String> excludedRules() {
    return EXCLUDED_RULES.in(conf);
  }

  private static boolean flag(String text) {
    return BooleanUtils.toBoolean(text.toLowerCase(Locale.ROOT), "true", "false");
  }

  private static List<String> names(String text) {
    return NAME_SEPARATOR.splitAsStream(text).filter(name -> !name.isEmpty()).toList();
  }

  private static long size(String text) {
    return JavaUtils.byteStringAsBytes(SPACE_BEFORE_UNIT.matcher(text).replaceFirst(""));
  }

  private static long positiveSize(String text) {
    long bytes = size(text);
    Validate.isTrue(bytes > 0, "The size must be above 0");
    return bytes;
  }
}
