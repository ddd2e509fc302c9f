package dev.bellows.pipelines;

import dev.bellows.testing.Folders;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The tables of random programs: of several sizes, layouts and formats, all with nulls. */
final class Sources {
  private static final String SCHEMA = "k BIGINT, g INT, s STRING, v BIGINT";
  private static final String LARGE = written("parquet", 600, 2);
  private static final String BY_GROUP = written("parquet", 300, 1, "g");
  private static final String MEDIUM = written("orc", 80, 1);
  private static final String SMALL = written("parquet", 12, 1);

  private Sources() {}

  static Dataset<Row> any(SparkSession spark, Dice dice) {
    return switch (dice.below(16)) {
      case 0, 1, 2, 3 -> read(spark, "parquet", LARGE);
      case 4, 5 -> read(spark, "parquet", BY_GROUP);
      case 6, 7 -> read(spark, "orc", MEDIUM);
      case 8, 9, 10 -> read(spark, "parquet", SMALL);
      case 11 -> Tables.opaque(rows(spark, 30, 1));
      case 12 -> rows(spark, 200, 1).where("rand(7) < 0.7");
      default -> rows(spark, 20 + dice.below(3) * 200, 1);
    };
  }

  static Dataset<Row> read(SparkSession spark, String format, String path) {
    return spark.read().format(format).schema(SCHEMA).load(path).select("k", "g", "s", "v");
  }

  /** Keys rise from 0 to 200 at any size. */
  private static Dataset<Row> rows(SparkSession spark, int count, int partitions) {
    return spark
        .range(0, count, 1, partitions)
        .selectExpr(
            "if(id %% 23 = 5, NULL, id * 200 DIV %s) AS k".formatted(count),
            "nullif(pmod(hash(id), 6), 5) AS g",
            "nullif(concat('s', pmod(hash(id, 1), 12)), 's0') AS s",
            "bigint(pmod(hash(id, 2), 100)) AS v");
  }

  private static String written(String format, int count, int files, String... partitionColumns) {
    String path = Folders.fresh("source").toString();
    rows(Sessions.stock(), count, files)
        .write()
        .format(format)
        .option("parquet.page.row.count.limit", 100)
        .partitionBy(partitionColumns)
        .save(path);
    return path;
  }
}
