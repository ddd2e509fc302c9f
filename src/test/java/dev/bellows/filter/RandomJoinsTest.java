package dev.bellows.filter;

import static org.assertj.core.api.Assertions.assertThatCode;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random joins of tables of awkward keys, against stock Spark. {@code -Dseeds=500} tries more. */
class RandomJoinsTest {
  private static final List<String> INTS =
      List.of("0", "1", "-1", "7", "30", "2147483647", "-2147483648");

  /**
   * The values of each column, as SQL, and their type. Columns that can be compared share a letter.
   */
  private record Column(String name, String type, List<String> values) {}

  private static final List<Column> COLUMNS =
      List.of(
          new Column("n1", "INT", INTS),
          new Column(
              "n2",
              "BIGINT",
              with(INTS, "4294967297", "9223372036854775807", "-9223372036854775808")),
          new Column("n3", "DECIMAL(12, 1)", with(INTS, "0.5", "-1.5", "4294967297")),
          new Column("n4", "TINYINT", List.of("0", "1", "-1", "127", "-128")),
          new Column("n5", "DOUBLE", List.of("0.0", "'-0.0'", "'NaN'", "1", "30", "'Infinity'")),
          new Column(
              "s1",
              "STRING",
              List.of(
                  "''",
                  "'a'",
                  "'A'",
                  "'a '",
                  "'\uff5e'",
                  "'\ud83d\ude00'",
                  "X'ff'",
                  "repeat('a', 300)")),
          new Column(
              "d1",
              "DATE",
              List.of(
                  "'0001-01-01'", "'1582-10-04'", "'1969-12-31'", "'2024-03-10'", "'9999-12-31'")),
          new Column(
              "d2",
              "TIMESTAMP",
              List.of(
                  "'1500-01-01'",
                  "'1969-12-31 23:59:58.9995'",
                  "'2024-03-10'",
                  "'2024-03-10 00:00:00.000001'")));

  private static final List<String> JOINS =
      List.of("INNER", "INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI");
  private static final List<String> OPERATORS =
      List.of("=", "=", "=", "=", "<=>", "<", "<=", ">", ">=");
  private static final List<String> HINTS =
      List.of("BROADCAST(b)", "BROADCAST(a)", "MERGE(a)", "SHUFFLE_HASH(b)");
  private static final Map<String, String> PATHS = new HashMap<>();

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 30));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void agreesWithStockSpark(int seed) {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    String query = query(random);
    String format = pick(List.of("parquet", "orc"), random);
    RuleFixture fixture =
        RuleFixture.of(RuleName.FilterByJoinKeys)
            .with("spark.sql.ansi.enabled", String.valueOf(random.nextBoolean()))
            .with("spark.sql.autoBroadcastJoinThreshold", pick(List.of("-1", "10m"), random));
    assertThatCode(
            () ->
                fixture.on(
                    spark -> {
                      table(spark, format, 240, 8).createOrReplaceTempView("large");
                      table(spark, format, 9, 1).createOrReplaceTempView("small");
                      return spark.sql(query);
                    }))
        .as("%s on %s", query, format)
        .doesNotThrowAnyException();
  }

  private static String query(Random random) {
    List<String> conditions = new ArrayList<>();
    List<String> largeKeys = new ArrayList<>();
    Column smallKey = COLUMNS.get(0);
    for (int i = random.nextInt(3) == 0 ? 2 : 1; i > 0; i--) {
      Column key = pick(COLUMNS, random);
      smallKey =
          pick(
              COLUMNS.stream().filter(other -> other.name.charAt(0) == key.name.charAt(0)).toList(),
              random);
      String collation =
          key.name.equals("s1") && hasCollations() && random.nextInt(3) == 0
              ? " COLLATE UTF8_LCASE"
              : "";
      conditions.add(
          "a.%s%s %s b.%s%2$s"
              .formatted(key.name, collation, pick(OPERATORS, random), smallKey.name));
      largeKeys.add(key.name);
    }
    String keys = String.join(", ", largeKeys.stream().distinct().toList());
    String large =
        pick(
                List.of(
                    "SELECT * FROM large",
                    "SELECT * FROM large",
                    "SELECT * FROM large UNION ALL SELECT * FROM small",
                    "SELECT %1$s, sum(id) AS id FROM large GROUP BY %1$s",
                    "SELECT l.* FROM large l %2$s JOIN small s ON l.n1 = s.n1",
                    "SELECT l.* FROM small s FULL JOIN large l ON l.n4 = s.n4"),
                random)
            .formatted(keys, pick(JOINS, random));
    String bound = "CAST(%s AS %s)".formatted(pick(smallKey.values, random), smallKey.type);
    String filter =
        pick(
            List.of(
                "true",
                "id < 0",
                "id % 3 = 0",
                smallKey.name + " >= " + bound,
                smallKey.name + " < " + bound),
            random);
    List<String> sides =
        new ArrayList<>(
            List.of("(" + large + ") a", "(SELECT * FROM small WHERE " + filter + ") b"));
    Collections.shuffle(sides, random);
    String join = pick(JOINS, random);
    boolean oneSided = join.equals("SEMI") || join.equals("ANTI");
    return "SELECT /*+ %s */ %s FROM %s %s JOIN %s ON %s"
        .formatted(
            pick(HINTS, random),
            oneSided ? "id" : "a.id, b.id",
            sides.get(0),
            join,
            sides.get(1),
            String.join(" AND ", conditions));
  }

  /** Each file has at most two values of a column, so that statistics tell the files apart. */
  private static Dataset<Row> table(SparkSession spark, String format, int rows, int files) {
    String path =
        PATHS.computeIfAbsent(
            format + rows,
            key -> {
              String folder = Folders.fresh("awkward").toString();
              SparkSession writer = Sessions.stock();
              writer.conf().set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
              writer.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY");
              Stream<String> columns =
                  COLUMNS.stream().map(column -> values(column, files > 1 ? "id DIV 20" : "id"));
              writer
                  .range(0, rows, 1, files)
                  .selectExpr(Stream.concat(Stream.of("id"), columns).toArray(String[]::new))
                  .write()
                  .format(format)
                  .save(folder);
              return folder;
            });
    return spark.read().format(format).load(path);
  }

  private static String values(Column column, String position) {
    List<String> values =
        with(column.values, "NULL").stream()
            .map(value -> "CAST(%s AS %s)".formatted(value, column.type))
            .toList();
    return "array(%s)[int(%s) %% %s] AS %s"
        .formatted(String.join(", ", values), position, values.size(), column.name);
  }

  private static boolean hasCollations() {
    return !Sessions.stock().version().startsWith("3.");
  }

  private static List<String> with(List<String> values, String... more) {
    return Stream.concat(values.stream(), Stream.of(more)).toList();
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
