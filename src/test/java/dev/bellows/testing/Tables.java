package dev.bellows.testing;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Small Parquet tables, each written once by stock Spark. */
public final class Tables {
  /** With its schema, which Spark would run a job to infer at every read. */
  private record Stored(String path, StructType schema) {}

  private static final Map<String, Stored> WRITTEN = new ConcurrentHashMap<>();

  private Tables() {}

  /** 20,000 rows in four files; one customer in fifty is null, and some are in no other table. */
  public static Dataset<Row> sales(SparkSession spark) {
    return parquet(
        spark,
        """
        SELECT id, if(id % 50 = 0, NULL, cast(pmod(hash(id), 600) - 20 AS INT)) AS customer,
          cast(id % 7 AS INT) AS shop, cast(id / 5000 AS INT) AS quarter, id * 3 % 101 AS amount
        FROM range(0, 20000, 1, 4)""");
  }

  /** 500 rows; one key is null and some occur twice. */
  public static Dataset<Row> customers(SparkSession spark) {
    return parquet(
        spark,
        """
        SELECT if(id = 0, NULL, cast(id % 480 - 10 AS INT)) AS customer,
          concat('city', id % 10) AS city
        FROM range(0, 500, 1, 2)""");
  }

  public static Dataset<Row> parquet(SparkSession spark, String query) {
    Stored table = WRITTEN.computeIfAbsent(query, Tables::write);
    return spark.read().schema(table.schema()).parquet(table.path());
  }

  /** The same rows behind an RDD, where Spark cannot see their size or order. */
  public static Dataset<Row> opaque(Dataset<Row> rows) {
    return rows.sparkSession().createDataFrame(rows.javaRDD(), rows.schema());
  }

  private static Stored write(String query) {
    String path = Folders.fresh("table").toString();
    SparkSession stock = Sessions.stock();
    stock.sql(query).write().parquet(path);
    return new Stored(path, stock.read().parquet(path).schema());
  }
}
