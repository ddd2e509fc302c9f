package dev.bellows.rewrite;

import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.internal.config.ConfigBuilder;
import org.apache.spark.internal.config.ConfigEntry$;
import org.apache.spark.internal.config.TypedConfigBuilder;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/** A setting registered with Spark, which then lists it in {@code SET -v} and checks its values. */
final class Setting<T> {
  static final String PREFIX = "spark.bellows.";

  private record Parsed<T>(String text, T value) {}

  private final String key;
  private final String fallback;
  private final String accepted;
  private final Function<String, T> parser;

  /** Every rule asks for the switches in every pass, and the text is nearly always the same. */
  private volatile @Nullable Parsed<T> latest;

  /**
   * @param parser throws {@link IllegalArgumentException} on a bad value
   */
  Setting(String name, String fallback, String accepted, Function<String, T> parser, String doc) {
    this.key = PREFIX + name;
    this.fallback = fallback;
    this.accepted = accepted;
    this.parser = parser;
    register(key, SQLConf::buildConf, fallback, doc, this::parse);
  }

  /** Spark refuses a second entry for a key, as a copy of us in another class loader would make. */
  @SuppressWarnings("LockOnNonEnclosingClassLiteral") // The copies share only Spark's classes.
  static void register(
      String key,
      Function<String, ConfigBuilder> kind,
      String fallback,
      String doc,
      Consumer<String> check) {
    synchronized (SQLConf.class) {
      if (ConfigEntry$.MODULE$.findEntry(key) == null) {
        // The entry holds text, so that Spark prints a value back as the user would type it.
        new TypedConfigBuilder<String>(
                kind.apply(key).doc(doc).version("Bellows 0.1.0"),
                text -> {
                  check.accept(text);
                  return text;
                })
            .createWithDefault(fallback);
      }
    }
  }

  String key() {
    return key;
  }

  T in(SQLConf conf) {
    String text = conf.contains(key) ? conf.getConfString(key) : fallback;
    Parsed<T> parsed = latest;
    if (parsed == null || !parsed.text().equals(text)) {
      parsed = new Parsed<>(text, parse(text));
      latest = parsed;
    }
    return parsed.value();
  }

  private T parse(String text) {
    try {
      return parser.apply(text.strip());
    } catch (IllegalArgumentException | ArithmeticException cause) {
      throw new IllegalArgumentException(
          "Invalid value '" + text + "' for " + key + ": expected " + accepted + ".", cause);
    }
  }
}
