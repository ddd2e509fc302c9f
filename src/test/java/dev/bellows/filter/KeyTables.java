package dev.bellows.filter;

import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FileSourceScanExec;

/** A large table whose keys of every type rise with {@code id}, stored in several ways. */
final class KeyTables {
  static final int ROWS = 20_000;

  /** Each of 1,000 keys occurs 20 times. */
  private static final String COLUMNS =
      """
      id, int(id DIV 20) AS i, id DIV 20 * 1000000007 AS l, date_add(DATE '2020-01-01', int(id DIV 20)) AS d,
      timestamp_micros(id DIV 20 * 3600000007) AS t, cast(id DIV 20 / 4 AS DECIMAL(9, 2)) AS n,
      cast(id DIV 20 / 4 AS DECIMAL(30, 2)) AS wide, format_string('key%05d', id DIV 20) AS s,
      int(id % 10) AS digit, int(id DIV 2000) AS part""";

  private static final Map<String, String> PATHS = new ConcurrentHashMap<>();

  private KeyTables() {}

  /** Four files, with pages or row groups of at most 1,000 rows. */
  static Dataset<Row> large(SparkSession spark, String format) {
    return spark.read().format(format).load(PATHS.computeIfAbsent(format, key -> write(format)));
  }

  /** A folder for each of the ten values of {@code part}. */
  static Dataset<Row> partitioned(SparkSession spark) {
    return spark.read().json(PATHS.computeIfAbsent("partitioned", key -> write("json", "part")));
  }

  /** One row for each key from 300 to 309, with {@code small_} before each name. */
  static Dataset<Row> small(SparkSession spark) {
    Dataset<Row> rows =
        Tables.parquet(spark, "SELECT " + COLUMNS + " FROM range(6000, 6200, 20, 1)");
    return rows.toDF(
        Arrays.stream(rows.columns()).map(name -> "small_" + name).toArray(String[]::new));
  }

  /** What the scans of the large table gave. */
  static long rowsRead(Dataset<Row> frame) {
    return Result.executed(frame, FileSourceScanExec.class).stream()
        .filter(scan -> scan.relation().inputFiles().length > 1)
        .mapToLong(scan -> scan.metrics().apply("numOutputRows").value())
        .sum();
  }

  private static String write(String format, String... partitionColumns) {
    String path = Folders.fresh("keys").toString();
    SparkSession spark = Sessions.stock();
    spark.conf().set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
    spark
        .sql("SELECT %s FROM range(0, %s, 1, 4)".formatted(COLUMNS, ROWS))
        .write()
        .format(format)
        .option("parquet.page.row.count.limit", 1000)
        .option("orc.row.index.stride", 1000)
        .partitionBy(partitionColumns)
        .save(path);
    return path;
  }
}
