package dev.bellows.integration;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.when;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Folders;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Small untuned jobs, each with the rules that it engages. They run on every Spark line. */
enum Workload {
  COLUMN_CHAIN("FoldColumnChain") {
    @Override
    Dataset<Row> on(Shop shop) {
      return chain(shop.sales()).drop("day").where("day < 3");
    }
  },

  RECODES("StopFilterExplosion", "PlanProjectionsOneByOne") {
    @Override
    Dataset<Row> on(Shop shop) {
      Dataset<Row> days = shop.days();
      for (int i = 0; i < 7; i++) {
        days = days.withColumn("week", when(col("week").equalTo(i), i + 1).otherwise(col("week")));
      }
      return days.where("week = 7");
    }
  },

  COPIES("BoundCopyConstraints") {
    @Override
    Dataset<Row> on(Shop shop) {
      Dataset<Row> sales =
          shop.sales().where("id + day + customer + shop + quarter + amount BETWEEN 1 AND 500");
      for (String column : sales.columns()) {
        sales = sales.withColumn(column + "_a", col(column)).withColumn(column + "_b", col(column));
      }
      return sales;
    }
  },

  WINDOWS("GroupWindowsByKey") {
    @Override
    Dataset<Row> on(Shop shop) {
      Dataset<Row> sales = shop.sales().where("day < 3");
      for (int i = 0; i < 3; i++) {
        String key = i % 2 == 0 ? "shop" : "day";
        String sum = "sum(amount + %s) OVER (PARTITION BY %s)".formatted(i, key);
        sales = sales.withColumn("total" + i, expr(sum));
      }
      return sales;
    }
  },

  CASE_COLUMNS("KeepCodeCompilable") {
    @Override
    Dataset<Row> on(Shop shop) {
      Dataset<Row> days = shop.days();
      for (int i = 0; i < 20; i++) {
        String band = "CASE WHEN day < %1$s THEN week WHEN week > %1$s THEN day END".formatted(i);
        days = days.withColumn("band" + i, expr(band));
      }
      return days;
    }
  },

  FULL_JOIN("PushKeyFilterThroughFullJoin", "HashMeasuredSide") {
    @Override
    Dataset<Row> on(Shop shop) {
      shop.sales().createOrReplaceTempView("sales");
      shop.customers().createOrReplaceTempView("customers");
      return shop.spark()
          .sql(
              """
              SELECT city, sum(amount) AS total FROM sales FULL JOIN customers USING (customer)
              WHERE customer < 100 GROUP BY city""");
    }
  },

  LOOKUP("UnwrapJoinKeyCasts", "RunLookupFirst", "BroadcastMeasuredLookup") {
    @Override
    Dataset<Row> on(Shop shop) {
      return totalsByCity(shop.sales(), shop);
    }
  },

  ONE_WEEK("FilterByJoinKeys") {
    @Override
    Dataset<Row> on(Shop shop) {
      return oneWeek(shop.sales(), shop);
    }
  },

  /** The keys are read from a shuffle, and the filter runs before the other side's. */
  SMALL_LEFT_SIDE("FilterByJoinKeys") {
    @Override
    Dataset<Row> on(Shop shop) {
      return shop.customers().where("city = 'city3'").join(shop.sales(), "customer", "left");
    }
  },

  LONG_NARROW_SIDE("StreamLongerSide") {
    @Override
    Dataset<Row> on(Shop shop) {
      return shop.customers().join(shop.visits(), "customer").groupBy("city").count();
    }
  },
  /** Optimized while the number of partitions is left to Spark. */
  DEFAULT_PARTITIONS("FitShufflesToInput") {
    @Override
    Dataset<Row> on(Shop shop) {
      String key = "spark.sql.shuffle.partitions";
      String usual = shop.spark().conf().get(key);
      Dataset<Row> totals = shop.sales().groupBy("shop").sum("amount");
      shop.spark().conf().unset(key);
      totals.queryExecution().optimizedPlan();
      shop.spark().conf().set(key, usual);
      return totals;
    }
  },
  DECIMAL_TOTALS("SumDecimalsAsLongs", "FinishInOneTask") {
    @Override
    Dataset<Row> on(Shop shop) {
      return shop.sales()
          .groupBy("shop")
          .agg(expr("sum(CAST(day AS DECIMAL(12, 2)) * amount)"))
          .orderBy("shop");
    }
  },
  ROLLUP("AggregateEarly", "SearchBeforeLike") {
    @Override
    Dataset<Row> on(Shop shop) {
      return shop.customers().where("city LIKE '%cit%1%'").rollup("city", "customer").count();
    }
  },
  BUSIEST_CUSTOMERS("ShareRepeatedAggregate") {
    @Override
    Dataset<Row> on(Shop shop) {
      shop.sales().groupBy("customer").count().createOrReplaceTempView("orders");
      return shop.spark()
          .sql("SELECT * FROM orders WHERE count > (SELECT min(count) + 20 FROM orders)")
          .join(shop.customers(), "customer");
    }
  },
  TWO_TOTALS("MergeRepeatedTotals") {
    @Override
    Dataset<Row> on(Shop shop) {
      return shop.sales()
          .where("shop < 3")
          .agg(sum("amount").as("first"))
          .crossJoin(shop.sales().where("shop > 1").agg(sum("amount").as("second")));
    }
  },
  VISITORS("DropRepeatedKeys") {
    @Override
    Dataset<Row> on(Shop shop) {
      return shop.customers().hint("merge").join(shop.visits(), "customer", "left_anti");
    }
  },
  RANGE_JOIN("InferJoinBounds") {
    @Override
    Dataset<Row> on(Shop shop) {
      Dataset<Row> days = shop.days().where("day < 2").withColumnRenamed("day", "last");
      return shop.sales().join(days, col("day").leq(col("last")));
    }
  },

  PARTITIONED_WRITE("ClusterPartitionedWrite") {
    @Override
    Dataset<Row> on(Shop shop) {
      String path = OUTPUT + "/" + UUID.randomUUID();
      shop.sales().write().partitionBy("shop").parquet(path);
      return shop.spark().read().schema("id BIGINT, amount BIGINT, shop INT").parquet(path);
    }
  },

  MANY_SMALL_TASKS("MergeWriteTasks") {
    @Override
    Dataset<Row> on(Shop shop) {
      String path = OUTPUT + "/" + UUID.randomUUID();
      shop.spark().range(0, 2000, 1, 40).write().parquet(path);
      return shop.spark().read().schema("id BIGINT").parquet(path);
    }
  },

  TYPED("FoldColumnChain") {
    @Override
    Dataset<Row> on(Shop shop) {
      Dataset<Long> ids =
          chain(shop.sales())
              .filter((FilterFunction<Row>) sale -> sale.<Long>getAs("extra9") > 100)
              .map((MapFunction<Row, Long>) sale -> sale.getAs("id"), Encoders.LONG());
      Dataset<Row> lookup = shop.lookup();
      return ids.joinWith(lookup, ids.col("value").equalTo(lookup.col("customer"))).toDF();
    }
  };

  /** The folder beneath which the workloads write. */
  static final String OUTPUT = Folders.fresh("output").toString();

  private static final Map<Workload, Answer> ON_STOCK = new ConcurrentHashMap<>();

  private final String rules;

  Workload(String... rules) {
    this.rules = String.join(" ", rules);
  }

  abstract Dataset<Row> on(Shop shop);

  List<String> rules() {
    return List.of(rules.split(" "));
  }

  static List<String> allRules() {
    return Arrays.stream(values()).flatMap(job -> job.rules().stream()).distinct().toList();
  }

  Answer run(SparkSession spark) {
    SparkSession.setActiveSession(spark);
    return Answer.of(on(Shop.in(spark)));
  }

  /** Asks stock Spark for every answer. Call it while no other context is running. */
  static void learnStockAnswers() {
    if (ON_STOCK.isEmpty()) {
      try (Application stock = new Application()) {
        SparkSession spark = stock.session();
        Arrays.stream(values()).forEach(job -> ON_STOCK.put(job, job.run(spark)));
      }
    }
  }

  Answer onStock() {
    return ON_STOCK.get(this);
  }

  void assertRunsAsOnStock(SparkSession spark) {
    assertThat(run(spark)).as(name()).isEqualTo(onStock());
  }

  /** Enough steps to be folded. */
  static Dataset<Row> chain(Dataset<Row> sales) {
    for (int i = 0; i < 10; i++) {
      sales = sales.withColumn("extra" + i, col("amount").plus(i));
    }
    return sales;
  }

  static Dataset<Row> totalsByCity(Dataset<Row> sales, Shop shop) {
    return withTextKey(sales)
        .join(withTextKey(shop.lookup()), "customer", "left")
        .groupBy("city", "shop")
        .agg(sum("amount").as("total"));
  }

  static Dataset<Row> oneWeek(Dataset<Row> sales, Shop shop) {
    return sales.join(shop.days(), "day").where("week = 3").select("id", "day", "amount");
  }

  static Dataset<Row> withTextKey(Dataset<Row> rows) {
    return rows.withColumn("customer", col("customer").cast("string"));
  }
}
