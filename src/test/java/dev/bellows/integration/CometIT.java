package dev.bellows.integration;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Result;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bellows on Comet, a native engine that replaces Spark's operators with its own. */
class CometIT {
  private static final String COMET = "org.apache.comet.CometSparkSessionExtensions";
  private static final Map<Workload, Set<String>> LEFT_TO_SPARK = new EnumMap<>(Workload.class);

  private static Application application;

  @BeforeAll
  static void runOnCometAlone() {
    Workload.learnStockAnswers();
    application =
        new Application(
            Map.of(
                "spark.shuffle.manager",
                "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
                "spark.memory.offHeap.enabled",
                "true",
                "spark.memory.offHeap.size",
                "1g"));
    SparkSession comet = application.session(COMET);
    for (Workload job : Workload.values()) {
      LEFT_TO_SPARK.put(job, operatorsNotNative(job, comet));
    }
  }

  @AfterAll
  static void stop() {
    application.close();
  }

  @ParameterizedTest
  @CsvSource({Application.BELLOWS + "," + COMET, COMET + "," + Application.BELLOWS})
  void rulesApplyAndOperatorsStayNative(String first, String second) {
    SparkSession spark = application.session(first, second);
    for (Workload job : Workload.values()) {
      assertThat(operatorsNotNative(job, spark)).as("%s", job).isSubsetOf(LEFT_TO_SPARK.get(job));
    }
    assertThat(Report.of(spark).failed()).isEmpty();
    assertThat(Report.of(spark).applied()).containsAll(Workload.allRules());
  }

  private static Set<String> operatorsNotNative(Workload job, SparkSession spark) {
    SparkSession.setActiveSession(spark);
    Dataset<Row> frame = job.on(Shop.in(spark));
    assertThat(Answer.of(frame)).as("%s", job).isEqualTo(job.onStock());
    var operators =
        Result.executed(frame, SparkPlan.class).stream()
            .map(o -> o.getClass().getSimpleName())
            .toList();
    System.out.println("DEBUG " + job + " " + operators);
    assertThat(operators).anyMatch(name -> name.startsWith("Comet"));
    return operators.stream().filter(name -> !name.startsWith("Comet")).collect(toSet());
  }
}
