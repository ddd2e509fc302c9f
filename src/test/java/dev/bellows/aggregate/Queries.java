package dev.bellows.aggregate;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.sales;

import dev.bellows.testing.Folders;
import dev.bellows.testing.RuleFixture;
import java.util.List;

final class Queries {
  private Queries() {}

  /** On the views {@code sales} and {@code customers}. */
  static RuleFixture.Program query(String sql) {
    return spark -> {
      sales(spark).createOrReplaceTempView("sales");
      customers(spark).createOrReplaceTempView("customers");
      return spark.sql(sql);
    };
  }

  /** On the views {@code old} and {@code new}, of one folder with the column {@code k}. */
  static RuleFixture.Program beforeAndAfterAnAppend(String sql) {
    return spark -> {
      String path = Folders.fresh("growing").toString();
      for (String view : List.of("old", "new")) {
        spark.sql("SELECT id % 2 AS k FROM range(0, 9, 1, 1)").write().mode("append").parquet(path);
        spark.read().parquet(path).createOrReplaceTempView(view);
      }
      return spark.sql(sql);
    };
  }
}
