package dev.bellows.chain;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.sales;
import static java.util.stream.Collectors.joining;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeepCodeCompilableTest {
  private final RuleFixture rule = RuleFixture.of(RuleName.KeepCodeCompilable);

  @Test
  void hugeMethodDoesNotRun() {
    Result result = rule.on(spark -> withCases(sales(spark).where("id < 999"), 60, 3)).applies();
    assertThat(ranGeneratedCode(result.stockFrame())).isTrue();
    assertThat(ranGeneratedCode(result.frame())).isFalse();
  }

  @Test
  void methodThatTheJitCompilesStillRuns() {
    Result result = rule.on(spark -> withCases(sales(spark), 2, 14).where("id < 999")).applies();
    assertThat(ranGeneratedCode(result.frame())).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void servesStagesUnderShufflesAndOverJoins(String adaptive) {
    rule.with("spark.sql.adaptive.enabled", adaptive)
        .on(
            spark ->
                withCases(sales(spark).join(customers(spark), "customer"), 60, 3)
                    .orderBy("id", "city")
                    .limit(50)
                    .union(
                        withCases(
                                sales(spark).where("id < 99").join(customers(spark), "customer"),
                                60,
                                3)
                            .repartition(2)))
        .applies();
  }

  /** In its test mode stock Spark throws here, where it otherwise logs the code and falls back. */
  @Test
  void methodOver64KbIsNeverCompiled() {
    Dataset<Row> frame = withCases(sales(Sessions.bellows()).where("id = 1"), 90, 25);
    assertThat(frame.collectAsList())
        .singleElement()
        .extracting(row -> row.getAs("k0"))
        .isEqualTo("band 3");
  }

  @Test
  void leavesColumnThatFailsOnRowsThatJoinDrops() {
    rule.with("spark.sql.ansi.enabled", "true")
        .on(
            spark ->
                withCases(sales(spark).withColumn("inverse", expr("1 / (customer - 570)")), 60, 3)
                    .join(customers(spark).where("customer < 9"), "customer"))
        .declines(KeepCodeCompilable.MAY_FAIL);
  }

  @Test
  void leavesTheUsersLimit() {
    rule.with("spark.sql.codegen.hugeMethodLimit", "65535")
        .on(spark -> withCases(sales(spark).where("id < 9"), 60, 3))
        .declines(KeepCodeCompilable.USERS_LIMIT);
  }

  private static boolean ranGeneratedCode(Dataset<Row> frame) {
    // The metric is -1 until a task of the generated stage has ended.
    return !Result.executed(frame, WholeStageCodegenExec.class)
        .get(0)
        .metrics()
        .apply("pipelineTime")
        .isZero();
  }

  private static Dataset<Row> withCases(Dataset<Row> frame, int columns, int branches) {
    for (int i = 0; i < columns; i++) {
      int shift = i;
      String cases =
          IntStream.range(0, branches)
              .mapToObj(
                  branch ->
                      "WHEN amount <= %d AND id > %d THEN 'band %d'"
                          .formatted(branch + shift, shift, branch))
              .collect(joining(" "));
      frame = frame.withColumn("k" + i, expr("CASE " + cases + " ELSE 'rest' END"));
    }
    return frame;
  }
}
