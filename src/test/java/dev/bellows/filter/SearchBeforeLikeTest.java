package dev.bellows.filter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Tables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SearchBeforeLikeTest {
  /** The last two are not UTF-8. */
  private static final String LINES =
      """
      SELECT * FROM VALUES ('error: a timeout'), ('timeout, then error'), ('error\\ntimeout'),
        ('größe über 9'), ('100% sure'), (''), (NULL), (string(X'6572726F72E274696D656F7574')),
        (string(X'616263FF646566')) AS lines(line)""";

  private final RuleFixture rule = RuleFixture.of(RuleName.SearchBeforeLike);

  private static RuleFixture.Program testing(String test) {
    return spark -> Tables.parquet(spark, LINES).selectExpr("hex(line)", test);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "line LIKE '%error%timeout%'",
        "line NOT LIKE 'error_timeout'",
        "line LIKE '%größe%_9'",
        "line LIKE '%abc_def%' OR line LIKE '%abc%sure%'"
      })
  void keepsEveryValue(String test) {
    Result result = rule.on(testing(test)).applies();
    assertThat(result.frame().queryExecution().executedPlan().toString()).contains("Contains(line");
    rule.on(spark -> Tables.parquet(spark, LINES).where(test)).applies();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "line LIKE '%error%'",
        "line LIKE '%er%ti%'",
        "line LIKE '%100!%%sure%' ESCAPE '!'",
        "line LIKE '%abc\uFFFDd%f%'",
        "line ILIKE '%ERROR%timeout%'",
        "'error' LIKE line"
      })
  void leavesWhatASearchCannotHelp(String test) {
    rule.on(testing(test)).doesNotApply();
  }

  @Test
  void leavesASmallInput() {
    rule.with("spark.bellows.minBytes", "16m")
        .on(testing("line LIKE '%error%out%'"))
        .doesNotApply();
  }
}
