package dev.bellows.chain;

import static dev.bellows.testing.Tables.customers;
import static java.util.stream.Collectors.joining;
import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.junit.jupiter.api.Test;

class BoundCopyConstraintsTest {
  private final RuleFixture rule = RuleFixture.of(RuleName.BoundCopyConstraints);

  @Test
  void filterOnCopyStillReachesTheScan() {
    Result result = rule.on(spark -> joined(spark, 8).where("b3 > 17")).applies();
    assertThat(Result.executed(result.frame(), FileSourceScanExec.class))
        .anySatisfy(
            scan ->
                assertThat(scan.metadata().apply("PushedFilters")).contains("GreaterThan(a3,17)"));
    assertThat(result.frame().queryExecution().optimizedPlan().toString())
        .doesNotContainIgnoringCase("hiddencopy");
  }

  @Test
  void plansMoreCopiesThanStockCan() {
    assertThat(joined(Sessions.bellows(), 30).collectAsList()).hasSize(59);
  }

  @Test
  void leavesFewCopies() {
    rule.on(spark -> joined(spark, 4)).doesNotApply();
  }

  private static Dataset<Row> joined(SparkSession spark, int width) {
    String columns =
        IntStream.range(0, width).mapToObj(i -> "id + " + i + " AS a" + i).collect(joining(", "));
    String sum = IntStream.range(0, width).mapToObj(i -> "a" + i).collect(joining(" + "));
    Dataset<Row> frame =
        Tables.parquet(spark, "SELECT " + columns + " FROM range(50)").where(sum + " > 0");
    for (int i = 0; i < width; i++) {
      frame = frame.withColumn("b" + i, col("a" + i));
    }
    return frame.join(customers(spark), col("b1").equalTo(col("customer")));
  }
}
