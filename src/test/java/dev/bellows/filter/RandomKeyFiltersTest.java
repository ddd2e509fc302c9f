package dev.bellows.filter;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded random predicates on awkward keys. {@code -Dcases=100} searches further. */
class RandomKeyFiltersTest {
  private static final int CASES_PER_TYPE = Integer.getInteger("cases", 3);
  private static final int ROWS = 12;

  /**
   * @param probes predicates that tell this type's awkward values apart
   */
  record Key(String type, boolean exact, List<String> values, List<String> probes) {}

  static List<Key> keys() {
    List<String> text = List.of("", "a", "A", "a ", "01", "1", "é", "😀", "\uFFFD");
    List<Key> keys =
        new ArrayList<>(
            List.of(
                new Key(
                    "BIGINT",
                    true,
                    List.of("0", "-1", "7", "2147483648", "" + Long.MIN_VALUE, "" + Long.MAX_VALUE),
                    List.of("pmod(k, 3) = 1", "k % 2 = 0", "k > 0.5D")),
                new Key(
                    "DECIMAL(38, 2)",
                    true,
                    List.of("0", "-0.01", "1.5", "9".repeat(36), "-" + "9".repeat(36)),
                    List.of("string(k) = '1.50'", "k > 1")),
                new Key(
                    "DATE",
                    true,
                    List.of("1900-01-01", "1969-12-31", "2024-02-29", "9999-12-31"),
                    List.of("year(k) = 2024", "k >= '2000-01-01'")),
                new Key(
                    "STRING",
                    true,
                    text,
                    List.of("upper(k) = 'A'", "k LIKE 'a%'", "length(k) = 1")),
                new Key(
                    "DOUBLE",
                    false,
                    List.of("0.0", "-0.0", "NaN", "Infinity", "-Infinity", "4.9E-324"),
                    List.of("string(k) = '0.0'", "string(k) = '-0.0'"))));
    if (!Sessions.stock().version().startsWith("3.")) {
      keys.add(
          new Key(
              "STRING COLLATE UTF8_LCASE", false, text, List.of("ascii(k) = 97", "hex(k) = '41'")));
    }
    return keys;
  }

  @ParameterizedTest
  @MethodSource("keys")
  void givesStockRows(Key key) {
    Random random = new Random(key.type().hashCode());
    String left = table(key, "a", random);
    String right = table(key, "b", random);
    List<Decision> decisions = new ArrayList<>();
    for (int i = 0; i < CASES_PER_TYPE; i++) {
      String predicate =
          predicate(key, random, 2) + pick(random, List.of("", "", " AND a > 2", " AND b < 9"));
      String leftRows = random.nextInt(6) == 0 ? "a < 0" : "true";
      String rightRows = random.nextInt(6) == 0 ? "b < 0" : "true";
      boolean nullsMatch = random.nextInt(3) == 0;
      RuleFixture rule =
          RuleFixture.of(RuleName.PushKeyFilterThroughFullJoin)
              .with("spark.sql.ansi.enabled", String.valueOf(i % 2 == 0))
              .with("spark.sql.codegen.wholeStage", "false");
      try {
        decisions.addAll(
            rule.on(
                    spark ->
                        joined(
                                side(spark, left, leftRows),
                                side(spark, right, rightRows),
                                nullsMatch)
                            .where(predicate))
                .decisions());
      } catch (AssertionError difference) {
        throw new AssertionError("Case " + i + " of " + key.type() + ": " + predicate, difference);
      }
    }
    assertThat(decisions.stream().anyMatch(decision -> decision.kind() == Decision.Kind.APPLIED))
        .isEqualTo(key.exact());
  }

  private static Dataset<Row> side(SparkSession spark, String table, String rows) {
    return Tables.parquet(spark, table).where(rows);
  }

  private static Dataset<Row> joined(Dataset<Row> left, Dataset<Row> right, boolean nullsMatch) {
    return nullsMatch
        ? left.as("l")
            .join(right.as("r"), left.col("k").eqNullSafe(right.col("k")), "full")
            .selectExpr("coalesce(l.k, r.k) AS k", "a", "b")
        : left.join(right, "k", "full");
  }

  private static String table(Key key, String payload, Random random) {
    String rows =
        IntStream.range(0, ROWS)
            .mapToObj(i -> "(%s, %d)".formatted(i % 6 == 0 ? "NULL" : quoted(key, random), i))
            .collect(joining(", "));
    return "SELECT %s AS k, %s FROM VALUES %s t(v, %2$s)".formatted(typed(key, "v"), payload, rows);
  }

  private static String predicate(Key key, Random random, int depth) {
    String value = typed(key, quoted(key, random));
    return switch (random.nextInt(depth == 0 ? 4 : 7)) {
      case 0 -> "k " + pick(random, List.of("=", "<>", "<", ">=", "<=>")) + " " + value;
      case 1 ->
          "k IN (%s, %s)"
              .formatted(value, pick(random, List.of("NULL", typed(key, quoted(key, random)))));
      case 2 ->
          pick(
              random,
              List.of("k IS NULL", "k IS NOT NULL", "nvl(k, %1$s) = %1$s".formatted(value)));
      case 3 -> pick(random, key.probes());
      case 4 -> "NOT (" + predicate(key, random, depth - 1) + ")";
      default ->
          "(%s %s %s)"
              .formatted(
                  predicate(key, random, depth - 1),
                  pick(random, List.of("AND", "OR", "OR")),
                  predicate(key, random, depth - 1));
    };
  }

  private static String typed(Key key, String text) {
    return "cast(%s AS %s)".formatted(text, key.type());
  }

  private static String quoted(Key key, Random random) {
    return "'" + pick(random, key.values()) + "'";
  }

  private static String pick(Random random, List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
