package dev.bellows.rewrite;

import java.util.function.Function;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.TypedConfigBuilder;
import org.apache.spark.sql.internal.SQLConf;

/** A setting registered with Spark, which then lists it in {@code SET -v} and checks its values. */
final class Setting<T> {
  static final String PREFIX = "spark.bellows.";

  private final ConfigEntry<String> entry;
  private final String accepted;
  private final Function<String, T> parser;

  /**
   * @param parser throws {@link IllegalArgumentException} on a bad value
   */
  Setting(String name, String fallback, String accepted, Function<String, T> parser, String doc) {
    this.accepted = accepted;
    this.parser = parser;
    String key = PREFIX + name;
    var builder = SQLConf.buildConf(key).doc(doc).version("Bellows 0.1.0");
    // The entry holds text, so that Spark prints a value back as the user would type it.
    this.entry =
        new TypedConfigBuilder<String>(
                builder,
                text -> {
                  parse(key, text);
                  return text;
                })
            .createWithDefault(fallback);
  }

  String key() {
    return entry.key();
  }

  T in(SQLConf conf) {
    return parse(key(), conf.getConfString(key(), entry.defaultValueString()));
  }

  private T parse(String key, String text) {
    try {
      return parser.apply(text.strip());
    } catch (IllegalArgumentException | ArithmeticException cause) {
      throw new IllegalArgumentException(
          "Invalid value '" + text + "' for " + key + ": expected " + accepted + ".", cause);
    }
  }
}
