package dev.bellows.benchmarks.data;

import java.util.Locale;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The sample tables. Every value is a hash of the row number, so the data is the same anywhere. */
public enum SampleTable {
  /** Two years in day order. One key and one amount in 100 are null. */
  SALES {
    @Override
    Dataset<Row> generate(SparkSession spark, double scale) {
      return sales(rowNumbers(spark, scale, 12), scale);
    }
  },

  /** The same rows, with every day in every page. */
  SHUFFLED_SALES {
    @Override
    Dataset<Row> generate(SparkSession spark, double scale) {
      // A prime stride visits each row number once.
      String scattered = "id * 982451653 %% %s AS id".formatted(rows(scale));
      return sales(rowNumbers(spark, scale, 12).selectExpr(scattered), scale);
    }
  },

  /** One sale in fifty, in the order of the sales. */
  RETURNS {
    @Override
    Dataset<Row> generate(SparkSession spark, double scale) {
      return rowNumbers(spark, scale, 2)
          .selectExpr(
              "id AS return_id",
              "id * 50 + %s AS sale_id".formatted(draw(17, 50)),
              "int(%s) AS reason".formatted(draw(18, 10)));
    }
  },

  /** Periods of 30 days. */
  PERIODS {
    @Override
    Dataset<Row> generate(SparkSession spark, double scale) {
      return rowNumbers(spark, scale, 1)
          .selectExpr(
              "int(id) AS period",
              day("id * 30") + " AS first_day",
              day("id * 30 + 29") + " AS last_day");
    }
  },

  CUSTOMERS {
    @Override
    Dataset<Row> generate(SparkSession spark, double scale) {
      return rowNumbers(spark, scale, 2)
          .selectExpr(
              "id AS customer_id",
              word(8, 12) + " AS name",
              "concat(%s, '@example.com') AS email".formatted(word(9, 12)),
              "concat('City ', %s) AS city".formatted(draw(10, 100)));
    }
  },

  DAYS {
    @Override
    Dataset<Row> generate(SparkSession spark, double scale) {
      return rowNumbers(spark, scale, 1)
          .selectExpr(day("id") + " AS day", "int(id) AS day_number", "int(id DIV 7) AS week");
    }
  },

  /** One file, which up to scale 4 is one row group and so is read by one task. */
  REVIEWS {
    @Override
    Dataset<Row> generate(SparkSession spark, double scale) {
      return rowNumbers(spark, scale, 1)
          .selectExpr(
              "int(%s) AS product_id".formatted(draw(14, PRODUCTS)),
              "concat(%s, %s) AS text".formatted(word(15, 12), word(16, 12)));
    }
  },

  /** Small files, each with rows of all 100 regions. */
  LANDING {
    @Override
    Dataset<Row> generate(SparkSession spark, double scale) {
      return rowNumbers(spark, scale, (int) Math.ceil(400 * scale))
          .selectExpr(
              "id AS event_id",
              "int(%s) AS region".formatted(draw(11, 100)),
              draw(12, CUSTOMERS.rows(scale)) + " AS customer_id",
              amount(13) + " AS amount");
    }
  };

  /** How many values {@code sales.product_id} takes, from zero up. */
  public static final int PRODUCTS = 1_000;

  abstract Dataset<Row> generate(SparkSession spark, double scale);

  public long rows(double scale) {
    double rows =
        switch (this) {
          case SALES, SHUFFLED_SALES -> 24e6 * scale;
          case RETURNS -> 480e3 * scale;
          case PERIODS -> 24;
          case CUSTOMERS, REVIEWS -> 1e6 * scale;
          case DAYS -> 730;
          case LANDING -> 4e6 * scale;
        };
    return Math.max(1, Math.round(rows));
  }

  public String tableName() {
    return name().toLowerCase(Locale.ROOT);
  }

  Dataset<Long> rowNumbers(SparkSession spark, double scale, int files) {
    return spark.range(0, rows(scale), 1, files);
  }

  private static Dataset<Row> sales(Dataset<?> ids, double scale) {
    return ids.selectExpr(
        "id AS sale_id",
        day("id * %s DIV %s".formatted(DAYS.rows(scale), SALES.rows(scale))) + " AS day",
        sometimesNull(1, draw(2, CUSTOMERS.rows(scale))) + " AS customer_id",
        "int(%s) AS product_id".formatted(draw(3, PRODUCTS)),
        "int(%s) AS store_id".formatted(draw(4, 500)),
        "int(1 + %s) AS quantity".formatted(draw(5, 20)),
        sometimesNull(6, amount(7)) + " AS amount");
  }

  /** A number in [0, bound). Each column has its own seed, which keeps columns independent. */
  private static String draw(int seed, long bound) {
    return "pmod(xxhash64(id, %s), %s)".formatted(seed, bound);
  }

  private static String sometimesNull(int seed, String value) {
    return "if(%s = 0, NULL, %s)".formatted(draw(seed, 100), value);
  }

  private static String amount(int seed) {
    return "(1 + %s) / 100".formatted(draw(seed, 50_000));
  }

  private static String word(int seed, int length) {
    return "right(hex(xxhash64(id, %s)), %s)".formatted(seed, length);
  }

  private static String day(String daysFromStart) {
    return "date_add(DATE '2025-01-01', int(%s))".formatted(daysFromStart);
  }
}
