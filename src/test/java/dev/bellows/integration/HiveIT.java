package dev.bellows.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Folders;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** Hive tables in an embedded metastore, through Hive's own readers and through Spark's. */
class HiveIT {
  @Test
  void writesAndJoinsPartitionedTables() {
    Workload.learnStockAnswers();
    try (Application application =
        new Application(
            Map.of(
                "spark.sql.catalogImplementation", "hive",
                "spark.sql.extensions", Application.BELLOWS,
                "spark.hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:hive;create=true",
                "spark.hadoop.hive.exec.scratchdir", Folders.fresh("scratch").toString(),
                "spark.hadoop.fs.file.impl", "org.apache.hadoop.fs.LocalFileSystem",
                "spark.hadoop.hive.exec.dynamic.partition.mode", "nonstrict"))) {
      SparkSession hive = application.session();
      for (String format : List.of("textfile", "parquet")) {
        SparkSession spark = hive.newSession();
        SparkSession.setActiveSession(spark);
        Shop shop = Shop.in(spark);
        String table = "sales_" + format;
        Workload.chain(shop.sales())
            .write()
            .format("hive")
            .option("fileFormat", format)
            .partitionBy("quarter")
            .saveAsTable(table);

        Dataset<Row> sales = spark.table(table);
        assertThat(Answer.of(Workload.totalsByCity(sales, shop)))
            .isEqualTo(Workload.LOOKUP.onStock());
        assertThat(Answer.of(Workload.oneWeek(sales, shop))).isEqualTo(Workload.ONE_WEEK.onStock());
        assertThat(Report.of(spark).failed()).isEmpty();
        assertThat(Report.of(spark).applied())
            .as(format + Report.of(spark))
            .contains("FoldColumnChain")
            .containsAll(Workload.LOOKUP.rules());
      }
    }
  }
}
