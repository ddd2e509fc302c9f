package dev.bellows.filter;

import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class InferJoinBoundsTest {
  private final RuleFixture rule =
      RuleFixture.of(RuleName.InferJoinBounds)
          .with("spark.bellows.excludedRules", "FilterByJoinKeys");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "JOIN small ON i >= small_i WHERE small_i >= 305 | GreaterThanOrEqual(i,305)",
        "JOIN small ON small_s > s WHERE small_s < 'key00302' | LessThanOrEqual(s,key00302)",
        "JOIN small ON id BETWEEN small_i AND small_id WHERE small_id <= 6020 | LessThanOrEqual(id,6020)",
        "JOIN small ON id = small_i WHERE small_i > 305 | GreaterThanOrEqual(id,305)",
        "JOIN small ON id = small_i WHERE small_i IN (301, 304) | LessThanOrEqual(id,304)",
        "JOIN small ON i = small_n WHERE small_n >= 76 | GreaterThanOrEqual(i,76)",
        "JOIN small ON wide = small_i WHERE small_i < 302 | LessThanOrEqual(wide,302.00)",
        "JOIN small ON string(i) = string(small_i) WHERE small_i > 305 | GreaterThanOrEqual(i,305)",
        "JOIN (SELECT id AS k FROM small JOIN range(400) ON id >= small_i WHERE small_i >= 305) ON i >= k | GreaterThanOrEqual(i,305)",
        "SEMI JOIN small ON d <= small_d AND small_d < DATE '2020-10-29' | LessThanOrEqual(d,2020-10-29)",
        "RIGHT JOIN small ON i > small_i WHERE small_i > 308 | GreaterThanOrEqual(i,308)"
      })
  void theBoundReachesTheScan(String join, String pushed) {
    Result result = rule.on(spark -> counted(spark, join)).applies();
    assertThat(pushedFilters(result.frame())).contains(pushed);
    assertThat(pushedFilters(result.stockFrame())).doesNotContain(pushed);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "JOIN small ON i = small_i WHERE small_i >= 305",
        "JOIN small ON i >= small_i WHERE small_i <= 305",
        "JOIN small ON i >= small_i OR digit = 1 WHERE small_i >= 305",
        "JOIN small ON double(i) >= double(small_i) WHERE small_i >= 305",
        "JOIN small ON i >= small_s WHERE small_s >= 'x'",
        "LEFT JOIN small ON i >= small_i AND small_i >= 305",
        "ANTI JOIN small ON i >= small_i AND small_i >= 305",
        "FULL JOIN (SELECT * FROM small WHERE small_i >= 305) ON i >= small_i"
      })
  void infersNothingThatSparkHasOrThatDoesNotFollow(String join) {
    rule.on(spark -> counted(spark, join)).doesNotApply();
  }

  @Test
  void takesNoTextBoundFromADatabase() {
    rule.on(
            spark ->
                spark
                    .baseRelationToDataFrame(new CaseBlindTable(spark.sqlContext()))
                    .crossJoin(KeyTables.small(spark))
                    .where("city >= 'c' AND small_s >= city"))
        .doesNotApply();
  }

  @Test
  void aLargeDecimalBoundLosesNoRowOfANarrowerFile() {
    assumeFalse(Sessions.stock().version().startsWith("3."));
    rule.on(
            spark ->
                spark
                    .read()
                    .schema("n DECIMAL(20, 2)")
                    .parquet(KeyTables.large(spark, "parquet").inputFiles())
                    .join(
                        Tables.parquet(spark, "SELECT cast(500 AS DECIMAL(20, 2)) AS most"),
                        expr("n <= most AND most <= 30000000"))
                    .selectExpr("count(*)"))
        .applies();
  }

  @Test
  void declinesForPlacement() {
    rule.on(
            spark ->
                counted(spark, "JOIN small ON i >= small_i WHERE small_i >= 305 AND rand(1) < 0.5"))
        .declines(Reason.PLACEMENT_MATTERS);
  }

  private static String pushedFilters(Dataset<Row> frame) {
    return Result.executed(frame, FileSourceScanExec.class).stream()
        .filter(scan -> scan.relation().inputFiles().length > 1)
        .map(scan -> scan.metadata().apply("PushedFilters"))
        .toList()
        .toString();
  }

  private static Dataset<Row> counted(SparkSession spark, String join) {
    KeyTables.large(spark, "parquet").createOrReplaceTempView("large");
    KeyTables.small(spark).createOrReplaceTempView("small");
    return spark.sql("SELECT count(*), sum(id) FROM large " + join);
  }
}
