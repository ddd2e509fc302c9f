package dev.bellows.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;

/** Two runs that gave the same answer, and what the rule under test did in Bellows's. */
public record Result(RuleName rule, RuleFixture.Run stock, RuleFixture.Run bellows) {
  public Result applies() {
    assertThat(decisions())
        .extracting(Decision::kind)
        .as("%s", decisions())
        .contains(Decision.Kind.APPLIED);
    return this;
  }

  public Result declines(Reason reason) {
    assertThat(decisions()).extracting(Decision::reason).contains(reason.text());
    return doesNotApply();
  }

  public Result doesNotApply() {
    assertThat(decisions()).extracting(Decision::kind).doesNotContain(Decision.Kind.APPLIED);
    return this;
  }

  public List<Decision> decisions() {
    return Journal.of(session()).stream()
        .flatMap(query -> query.decisions().stream())
        .filter(decision -> decision.rule() == rule)
        .toList();
  }

  public SparkSession session() {
    return bellows.session();
  }

  public Dataset<Row> frame() {
    return bellows.frame();
  }

  public Dataset<Row> stockFrame() {
    return stock.frame();
  }

  /** The operators that ran, in every stage. */
  public static <N> List<N> executed(Dataset<Row> frame, Class<N> type) {
    return operators(frame.queryExecution().executedPlan())
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  public static long shuffledRows(Dataset<Row> frame) {
    return executed(frame, ShuffleExchangeExec.class).stream()
        .mapToLong(shuffle -> shuffle.metrics().apply("shuffleRecordsWritten").value())
        .sum();
  }

  public static Stream<SparkPlan> operators(SparkPlan plan) {
    return Trees.nodes(plan)
        .flatMap(
            node -> {
              if (node instanceof AdaptiveSparkPlanExec adaptive) {
                return operators(adaptive.executedPlan());
              }
              return node instanceof QueryStageExec stage
                  ? operators(stage.plan())
                  : Stream.of(node);
            });
  }
}
