package dev.bellows.join;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.opaque;
import static dev.bellows.testing.Tables.sales;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.catalyst.AwaitExec;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;

/** Tables and checks that the tests of several join rules share. */
final class JoinTables {
  private static final String BY_QUARTER = Folders.fresh("by_quarter").toString();

  static {
    sales(Sessions.stock()).write().partitionBy("quarter").parquet(BY_QUARTER);
  }

  private JoinTables() {}

  /** The threshold is low enough that stock Spark does not broadcast the large table instead. */
  static RuleFixture fixture(RuleName rule) {
    return RuleFixture.of(rule).with("spark.sql.autoBroadcastJoinThreshold", "30k");
  }

  static Dataset<Row> lookup(SparkSession spark) {
    return opaque(customers(spark));
  }

  static Dataset<Row> joined(SparkSession spark) {
    return sales(spark).join(lookup(spark), "customer");
  }

  /** The sales in four partitions of one file each. */
  static Dataset<Row> salesByQuarter(SparkSession spark) {
    return spark.read().parquet(BY_QUARTER);
  }

  /** The same as a table of the catalog, which has no statistics. */
  static Dataset<Row> salesInCatalog(SparkSession spark) {
    if (!spark.catalog().tableExists("sales_by_quarter")) {
      spark.catalog().createTable("sales_by_quarter", BY_QUARTER, "parquet");
      spark.catalog().recoverPartitions("sales_by_quarter");
    }
    return spark.table("sales_by_quarter");
  }

  static void assertShufflesAtMost(long rows, Result result) {
    result.applies();
    assertThat(Result.shuffledRows(result.frame())).isLessThanOrEqualTo(rows);
    assertThat(Result.executed(result.frame(), AwaitExec.class)).isEmpty();
  }

  /** On stock Spark and on Bellows alike. */
  static void assertReadsPartitions(long partitions, Result result) {
    for (Dataset<Row> frame : List.of(result.stockFrame(), result.frame())) {
      assertThat(Result.executed(frame, FileSourceScanExec.class))
          .filteredOn(scan -> !scan.relation().partitionSchema().isEmpty())
          .extracting(scan -> scan.metrics().apply("numPartitions").value())
          .containsExactly(partitions);
    }
  }

  static List<String> reasons(Result result) {
    return result.decisions().stream().map(Decision::reason).toList();
  }
}
