package dev.bellows.rewrite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bellows.testing.CapturedLog;
import dev.bellows.testing.Sessions;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DriverTest {
  private static final Reason REASON = new Reason("it can");

  private final SparkSession spark = Sessions.bellows();
  private final LogicalPlan plan = spark.range(5).where("id > 1").queryExecution().analyzed();

  @Test
  void appliesAndRecords() {
    assertThat(driver(Filter::child, true).apply(plan)).isSameAs(plan.children().head());
    assertThat(decisions()).extracting(Decision::kind).containsExactly(Decision.Kind.APPLIED);
  }

  @ParameterizedTest
  @CsvSource({
    "enabled, false",
    "excludedRules, filter",
    "excludedRules, PushKeyFilterThroughFullJoin"
  })
  void obeysSwitches(String name, String value) {
    spark.conf().set("spark.bellows." + name, value);
    assertThat(driver(Filter::child, true).apply(plan)).isSameAs(plan);
    assertThat(decisions()).isEmpty();
  }

  @Test
  void dryRunOnlyReports() {
    spark.conf().set("spark.bellows.dryRun", "true");
    assertThat(driver(Filter::child, true).apply(plan)).isSameAs(plan);
    assertThat(decisions())
        .extracting(Decision::reason)
        .containsExactly("dry run, otherwise it can");
  }

  @Test
  void refusesChangedColumns() {
    assertThatThrownBy(() -> driver(filter -> new OneRowRelation(), true).apply(plan))
        .hasMessageContaining("changed the columns");
  }

  @Test
  void outsideTestsFailingRuleLeavesThePlanAndIsLoggedOnce() {
    Driver<LogicalPlan> failing =
        driver(
            filter -> {
              throw new NoSuchMethodError("secret value");
            },
            false);
    try (CapturedLog log = new CapturedLog()) {
      assertThat(failing.apply(plan)).isSameAs(plan);
      assertThat(failing.apply(plan)).isSameAs(plan);
      assertThat(log.lines()).filteredOn(line -> line.startsWith("WARN")).hasSize(1);
    }
    assertThat(decisions()).extracting(Decision::kind).containsExactly(Decision.Kind.FAILED);
    assertThat(decisions().toString()).doesNotContain("secret");
  }

  @Test
  void cancellationIsNotSwallowed() {
    Driver<LogicalPlan> interrupted =
        driver(
            filter -> {
              throw new IllegalStateException(new InterruptedException());
            },
            false);
    assertThatThrownBy(() -> interrupted.apply(plan))
        .hasCauseInstanceOf(InterruptedException.class);
  }

  @Test
  void keepsOnlyTheLatestQueries() {
    for (int i = 0; i < Journal.QUERIES_PER_SESSION + 5; i++) {
      driver(Filter::child, true).apply(spark.range(5).where("id > 1").queryExecution().analyzed());
    }
    assertThat(Journal.of(spark)).hasSize(Journal.QUERIES_PER_SESSION);
  }

  private List<Decision> decisions() {
    return Journal.of(spark).stream().flatMap(query -> query.decisions().stream()).toList();
  }

  private Driver<LogicalPlan> driver(Function<Filter, LogicalPlan> replacement, boolean rethrow) {
    var rule =
        new Rewrite<LogicalPlan, Filter>(RuleName.PushKeyFilterThroughFullJoin, Filter.class) {
          @Override
          protected Outcome<LogicalPlan> rewrite(Filter filter, Context<LogicalPlan> context) {
            return Outcome.applied(() -> replacement.apply(filter), REASON, "filter", "");
          }
        };
    return new Driver<>(spark, rule, rethrow);
  }
}
