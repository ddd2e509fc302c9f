package dev.bellows.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Result;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShufflesTest {
  private final SparkSession spark = Sessions.bellows();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT shop, count(*) FROM sales GROUP BY shop                   | aggregation on shop
          SELECT count(amount) FROM sales                                  | aggregation
          SELECT * FROM sales ORDER BY amount                              | sort on amount
          SELECT rank() OVER (PARTITION BY shop ORDER BY id) FROM sales    | window on shop
          SELECT /*+ REPARTITION(3, shop) */ * FROM sales                  | repartition on shop
          SELECT /*+ MERGE(a) */ * FROM sales a JOIN sales b USING (id)    | join on id
          SELECT (SELECT max(id) FROM sales)                               | aggregation
          """)
  void namesTheOperation(String query, String operation) {
    Tables.sales(spark).createOrReplaceTempView("sales");
    spark.sql(query).collect();
    assertThat(shuffles())
        .extracting(row -> row.<String>getAs("operation"))
        .containsOnly(operation);
  }

  @Test
  void givesWhatSparkMeasured() {
    Dataset<Row> rows = Tables.sales(spark).repartition(3);
    rows.collect();
    long bytes =
        Result.executed(rows, ShuffleExchangeExec.class)
            .get(0)
            .metrics()
            .apply("shuffleBytesWritten")
            .value();
    assertThat(shuffles()).hasSize(1);
    Row shuffle = shuffles().get(0);
    assertThat(shuffle.<Long>getAs("bytes")).isPositive().isEqualTo(bytes);
    assertThat(shuffle.<Long>getAs("rows")).isEqualTo(20_000);
    assertThat(shuffle.<String>getAs("call_site")).startsWith("ShufflesTest.java:");
  }

  @Test
  void showsOnlyTheCallingSessionAndNothingWhenOff() {
    Tables.sales(Sessions.bellows()).repartition(3).collect();
    spark.conf().set("spark.bellows.enabled", "false");
    Tables.sales(spark).repartition(3).collect();
    spark.conf().set("spark.bellows.enabled", "true");
    assertThat(shuffles()).isEmpty();
  }

  private List<Row> shuffles() {
    return spark.sql("SELECT * FROM bellows_shuffles()").collectAsList();
  }
}
