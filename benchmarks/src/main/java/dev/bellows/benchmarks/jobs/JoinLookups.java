package dev.bellows.benchmarks.jobs;

import dev.bellows.benchmarks.data.SampleTable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Small tables made from RDDs, whose size Spark cannot estimate. */
final class JoinLookups {
  private JoinLookups() {}

  /** Puts the whole numbers from zero up to {@code keys} into so many named groups. */
  static Dataset<Row> grouping(SparkSession spark, String key, int keys, String name, int groups) {
    List<Row> rows =
        IntStream.range(0, keys)
            .mapToObj(id -> RowFactory.create(id, name + " " + id % groups))
            .toList();
    return spark.createDataFrame(
        JavaSparkContext.fromSparkContext(spark.sparkContext()).parallelize(rows),
        StructType.fromDDL("%s INT, %s STRING".formatted(key, name)));
  }

  static Dataset<Row> products(SparkSession spark) {
    return grouping(spark, "product_id", SampleTable.PRODUCTS, "category", 20);
  }
}
