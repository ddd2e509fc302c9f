package dev.bellows.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** The {@code -Dname=value} options of the two commands. Their defaults are in the pom. */
public final class Parameters {
  private Parameters() {}

  public static Optional<String> optional(String name) {
    return Optional.ofNullable(System.getProperty(name)).filter(value -> !value.isBlank());
  }

  /** The names in an option, which commas separate. */
  public static Optional<List<String>> names(String name) {
    return optional(name).map(names -> List.of(names.strip().split("\\s*,\\s*")));
  }

  public static int wholeNumber(String name, int least) {
    return parse(name, Integer::valueOf, n -> n >= least, "a whole number, at least " + least);
  }

  public static double scale() {
    return parse("scale", Double::valueOf, n -> n > 0 && Double.isFinite(n), "a positive number");
  }

  /** Where sample data is kept between runs. */
  public static Path dataFolder() {
    return Path.of(System.getProperty("data"));
  }

  private static <T> T parse(
      String name, Function<String, T> parser, Predicate<T> isValid, String expected) {
    String text = System.getProperty(name, "");
    UserError refusal = new UserError("-D%s must be %s, not '%s'.".formatted(name, expected, text));
    try {
      return Optional.of(parser.apply(text)).filter(isValid).orElseThrow(() -> refusal);
    } catch (NumberFormatException e) {
      throw refusal;
    }
  }
}
