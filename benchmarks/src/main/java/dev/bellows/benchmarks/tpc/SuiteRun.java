package dev.bellows.benchmarks.tpc;

import com.google.common.io.Resources;
import com.google.common.reflect.ClassPath;
import dev.bellows.benchmarks.Parameters;
import dev.bellows.benchmarks.UserError;
import dev.bellows.benchmarks.data.SampleData;
import dev.bellows.benchmarks.jobs.AlreadyGood;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Run;
import dev.bellows.benchmarks.measure.Testbed;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.commons.math3.stat.StatUtils;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Runs each query of a suite without and with Bellows, compares the results and prints the times.
 */
public final class SuiteRun {
  private final Suite suite;
  private final Testbed testbed;
  private final List<String> faults = new ArrayList<>();

  private SuiteRun(Suite suite, Testbed testbed) {
    this.suite = suite;
    this.testbed = testbed;
  }

  public static void print(Suite suite) throws IOException {
    try (Testbed testbed = new Testbed()) {
      SuiteRun run = new SuiteRun(suite, testbed);
      run.registerTables(Parameters.scale());
      run.measure();
    }
  }

  private void registerTables(double scale) throws IOException {
    SampleData data =
        new SampleData(Parameters.dataFolder().resolve(suite.label()), scale, System.out);
    for (String table : suite.tables()) {
      data.register(testbed, table, spark -> generate(spark, suite, table, scale));
    }
  }

  private static Dataset<Row> generate(
      SparkSession spark, Suite suite, String table, double scale) {
    int parts = (int) Math.ceil(2 * Math.max(1, scale));
    FlatMapFunction<Long, String> lines = part -> suite.lines(table, scale, part.intValue(), parts);
    List<Suite.Field> fields = suite.fields(table);
    return spark
        .range(1, parts + 1L, 1, parts)
        .flatMap(lines, Encoders.STRING())
        .selectExpr("split(value, '[|]') AS text")
        .selectExpr(
            IntStream.range(0, fields.size())
                .mapToObj(
                    i ->
                        "CAST(nullif(text[%s], '') AS %s) AS %s"
                            .formatted(i, fields.get(i).type(), fields.get(i).name()))
                .toArray(String[]::new));
  }

  private void measure() throws IOException {
    System.out.printf(
        "%-6s %9s %9s %14s  %s%n", "Query", "Stock", "Bellows", "Stock/Bellows", "Applied");
    List<Double> ratios = new ArrayList<>();
    for (String query : queries()) {
      ratios.add(compare(query));
    }
    System.out.printf(
        "Geometric mean: %.2fx%n",
        StatUtils.geometricMean(ratios.stream().mapToDouble(ratio -> ratio).toArray()));
    if (!faults.isEmpty()) {
      throw new UserError(String.join(System.lineSeparator(), faults));
    }
  }

  private double compare(String query) throws IOException {
    String sql =
        Resources.toString(
            Resources.getResource(suite.label() + "/" + query + ".sql"), StandardCharsets.UTF_8);
    AlreadyGood job = spark -> numbered(spark.sql(sql));
    int warmups = Parameters.wholeNumber("warmups", 0);
    int rounds = Parameters.wholeNumber("rounds", 1);
    Map<Arm, Run> latest = new EnumMap<>(Arm.class);
    Map<Arm, double[]> seconds =
        Map.of(Arm.STOCK, new double[warmups + rounds], Arm.BELLOWS, new double[warmups + rounds]);
    long firstQuery = Journal.nextQueryId();
    for (int round = 0; round < warmups + rounds; round++) {
      for (Arm arm : Arm.inTurn(round, Arm.STOCK, Arm.BELLOWS)) {
        latest.put(arm, testbed.run(job, arm));
        seconds.get(arm)[round] = latest.get(arm).seconds();
      }
    }
    testbed
        .difference(latest.get(Arm.STOCK), latest.get(Arm.BELLOWS))
        .ifPresent(difference -> faults.add(query + " differs: " + difference));
    rules(Decision.Kind.FAILED, firstQuery)
        .forEach(rule -> faults.add(query + ": " + rule + " failed"));
    double stock = StatUtils.percentile(seconds.get(Arm.STOCK), warmups, rounds, 50);
    double bellows = StatUtils.percentile(seconds.get(Arm.BELLOWS), warmups, rounds, 50);
    System.out.printf(
        "%-6s %7.2f s %7.2f s %13.2fx  %s%n",
        query,
        stock,
        bellows,
        stock / bellows,
        String.join(", ", rules(Decision.Kind.APPLIED, firstQuery)));
    return stock / bellows;
  }

  private List<String> rules(Decision.Kind outcome, long firstQuery) {
    return Journal.of(testbed.session(Arm.BELLOWS)).stream()
        .filter(query -> query.id() > firstQuery)
        .flatMap(query -> query.decisions().stream())
        .filter(decision -> decision.kind() == outcome)
        .map(decision -> decision.rule().name())
        .distinct()
        .toList();
  }

  /** Some queries give two columns one name, which Parquet refuses. */
  private static Dataset<Row> numbered(Dataset<Row> result) {
    return result.toDF(
        IntStream.range(0, result.columns().length).mapToObj(i -> "c" + i).toArray(String[]::new));
  }

  private List<String> queries() throws IOException {
    Optional<String> chosen = Parameters.optional("queries");
    if (chosen.isPresent()) {
      return List.of(chosen.get().strip().split("\\s*,\\s*"));
    }
    return ClassPath.from(Suite.class.getClassLoader()).getResources().stream()
        .map(ClassPath.ResourceInfo::getResourceName)
        .filter(name -> name.startsWith(suite.label() + "/"))
        .map(name -> Path.of(name).getFileName().toString().replace(".sql", ""))
        .sorted(
            Comparator.comparing((String name) -> Integer.parseInt(name.replaceAll("\\D", "")))
                .thenComparing(name -> name))
        .toList();
  }
}
