package dev.bellows.integration;

import dev.bellows.testing.Folders;
import dev.bellows.testing.Tables;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A session's view of the small Parquet tables in a folder. */
record Shop(SparkSession spark, String folder) {
  private static final String SALES =
      "id BIGINT, day INT, customer INT, shop INT, quarter INT, amount BIGINT";

  private static String written;

  /** The folder is written once, by whichever session comes first. */
  static synchronized Shop in(SparkSession spark) {
    if (written == null) {
      written = Folders.fresh("shop").toString();
      spark
          .sql(
              """
              SELECT id, int(id / 200) AS day,
                if(id % 50 = 0, NULL, int(pmod(hash(id), 600) - 20)) AS customer,
                int(id % 7) AS shop, int(id / 5000) AS quarter, id * 3 % 101 AS amount
              FROM range(0, 20000, 1, 4)""")
          .write()
          .parquet(written + "/sales");
      spark
          .sql(
              """
              SELECT if(id = 0, NULL, int(id % 480 - 10)) AS customer, 'city' || id % 10 AS city
              FROM range(0, 500, 1, 2)""")
          .write()
          .parquet(written + "/customers");
      spark
          .sql("SELECT int(id) AS day, int(id / 7) AS week FROM range(0, 100, 1, 1)")
          .write()
          .parquet(written + "/days");
      spark
          .sql("SELECT int(id / 1000) AS customer FROM range(0, 20000, 1, 1)")
          .write()
          .parquet(written + "/visits");
    }
    return new Shop(spark, written);
  }

  static synchronized String folderOfTables() {
    return written;
  }

  /** 20,000 rows in day order, a quarter to a file; some customers are null or unknown. */
  Dataset<Row> sales() {
    return read("sales", SALES);
  }

  /** 500 rows; one key is null and some occur twice. */
  Dataset<Row> customers() {
    return read("customers", "customer INT, city STRING");
  }

  /** The customers behind an RDD, which stock Spark does not know to be small. */
  Dataset<Row> lookup() {
    return Tables.opaque(customers());
  }

  /** 20,000 rows in fewer bytes than the customers take. */
  Dataset<Row> visits() {
    return read("visits", "customer INT");
  }

  Dataset<Row> days() {
    return read("days", "day INT, week INT");
  }

  private Dataset<Row> read(String table, String schema) {
    return spark.read().schema(schema).parquet(folder + "/" + table);
  }
}
