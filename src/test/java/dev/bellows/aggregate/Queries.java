package dev.bellows.aggregate;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.sales;

import dev.bellows.testing.RuleFixture;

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
}
