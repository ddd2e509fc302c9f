package dev.bellows.pipelines;

import static org.apache.spark.sql.functions.expr;

import dev.bellows.testing.Folders;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The steps of a random program, each on the columns {@code k}, {@code g}, {@code s} and {@code v}.
 * None depends on the order of rows, and none makes keys repeat so often that joins explode.
 */
enum Operation {
  TABLE(0, 0) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      Dataset<Row> table = Sources.any(spark, dice);
      return dice.below(3) == 0 ? table.where(predicate(dice)) : table;
    }
  },
  FILTER(1, 3) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      return inputs.get(0).where(predicate(dice));
    }
  },
  CHAIN(1, 2) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      Dataset<Row> rows = inputs.get(0);
      for (int i = dice.below(14); i >= 0; i--) {
        String[] step =
            dice.oneOf(
                    "k=k + 1",
                    "k=bigint(string(k))",
                    "g=nullif(g, 4)",
                    "s=upper(s)",
                    "v=v + nvl(g, 0)",
                    "v=v % 50",
                    "v=if(v > 40, 3, v)",
                    "extra=concat(s, g)",
                    "other=v * 2")
                .split("=", 2);
        rows = rows.withColumn(step[0], expr(step[1]));
      }
      return rows.drop("extra", "other");
    }
  },
  /** What fails on some rows: a check must still fire, and no division may meet a new row. */
  RISK(1, 1) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      return switch (dice.below(4)) {
        case 0 ->
            inputs.get(0).where("assert_true(NOT k <=> %s) IS NULL".formatted(dice.below(400)));
        case 1 -> inputs.get(0).withColumn("v", expr("v DIV (k - %s)".formatted(dice.below(400))));
        default -> inputs.get(0).where("g <> 2").withColumn("k", expr("k + 0 DIV (g - 2)"));
      };
    }
  },
  JOIN(2, 8) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      String keys =
          dice.oneOf(
              "a.k = b.k",
              "a.k = b.k",
              "a.k = b.k",
              "a.k = b.k AND a.g = b.g",
              "a.k = b.k AND a.v < b.v",
              "a.k = b.k + 1",
              "a.k = int(b.k)",
              "string(a.k) = string(b.k)");
      String type = dice.oneOf("INNER", "INNER", "INNER", "LEFT", "RIGHT", "FULL");
      String key = dice.oneOf("a.k", "b.k", "nvl(a.k, b.k)");
      return sql(
          "SELECT %s %s AS k, %s.g, %s.s, nvl(a.v, 0) + b.v AS v FROM a %s JOIN b ON %s"
              .formatted(hint(dice), key, dice.oneOf("a", "b"), dice.oneOf("a", "b"), type, keys),
          inputs);
    }
  },
  USING(2, 2) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      return sql(
          "SELECT k, a.g, b.s, a.v FROM a %s JOIN b USING (k) WHERE %s"
              .formatted(
                  dice.oneOf("FULL", "FULL", "LEFT", "INNER"),
                  dice.oneOf(
                      "true", "k < 50", "k IS NULL OR k > 150", "k % 3 = 1", "k IN (0, 50)")),
          inputs);
    }
  },
  /** A join on a key with few values, to a side that has each once. */
  LOOKUP(2, 4) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      String key = dice.oneOf("g", "s");
      String condition =
          dice.oneOf(
              "a.%1$s = c.x", "a.%1$s = c.x", "a.%1$s <=> c.x", "a.k BETWEEN c.v AND c.v + 9");
      return sql(
          "SELECT %s k, g, s, a.v + c.v AS v FROM a %s JOIN (SELECT %s AS x, max(v) AS v FROM b GROUP BY 1) c ON %s"
              .formatted(
                  hint(dice), dice.oneOf("INNER", "INNER", "LEFT"), key, condition.formatted(key)),
          inputs);
    }
  },
  SUBQUERY(2, 4) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      String test =
          dice.oneOf(
              "k IN (SELECT k FROM b)",
              "v IN (SELECT k FROM b)",
              "(g, s) IN (SELECT g, s FROM b)",
              "k NOT IN (SELECT k FROM b)",
              "k IN (SELECT k FROM b GROUP BY k HAVING sum(v) > 90)",
              "EXISTS (SELECT 1 FROM b WHERE a.k = b.k AND a.v <> b.v)",
              "NOT EXISTS (SELECT 1 FROM b WHERE a.k = b.k)",
              "g = 1 OR EXISTS (SELECT 1 FROM b WHERE a.k = b.k)",
              "v > (SELECT min(v) FROM b)",
              "v < (SELECT sum(v) FROM b WHERE a.k = b.k)",
              "0 = (SELECT count(*) FROM b WHERE a.k = b.k)");
      return sql("SELECT * FROM a WHERE " + test, inputs);
    }
  },
  SET(2, 2) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      String operator = dice.oneOf("UNION ALL", "UNION ALL", "UNION", "EXCEPT", "INTERSECT");
      return sql("SELECT * FROM a %s SELECT * FROM b".formatted(operator), inputs);
    }
  },
  /** Reads its input twice, so that Spark shares stages. */
  TWICE(1, 2) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      Operation pair = List.of(JOIN, LOOKUP, SUBQUERY, SET).get(dice.below(4));
      return pair.apply(spark, dice, List.of(inputs.get(0), inputs.get(0)));
    }
  },
  AGGREGATE(1, 4) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      return sql(
          dice.oneOf(
              "SELECT k, max(g) AS g, min(s) AS s, sum(v) AS v FROM a GROUP BY k",
              "SELECT k, g, 'a' AS s, count(DISTINCT v) AS v FROM a GROUP BY k, g",
              "SELECT max(k) AS k, g, s, count(*) AS v FROM a GROUP BY g, s",
              "SELECT k, g, 'b' AS s, sum(v) AS v FROM a GROUP BY ROLLUP (k, g)",
              "SELECT min(k) AS k, 1 AS g, max(s) AS s, count(*) AS v FROM a",
              "SELECT count(*) AS k, g, s, bigint(avg(v) * 8) AS v FROM a GROUP BY CUBE (g, s)",
              "SELECT DISTINCT * FROM a"),
          inputs);
    }
  },
  /** Some products fit a long, some do not, and some totals overflow. */
  DECIMALS(1, 2) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      String total =
          dice.oneOf(
              "sum(p)",
              "avg(p)",
              "sum(p * (1 - q))",
              "sum(p * q * q)",
              "avg((p - q) / 2)",
              "sum(if(g > 1, p * q, v))",
              "sum(z)");
      Dataset<Row> prices =
          inputs
              .get(0)
              .selectExpr(
                  "*",
                  "CAST((k % 1000 - 60) * 1.01 AS DECIMAL(12, 2)) AS p",
                  "CAST(v %% 100 * %s AS DECIMAL(16, 4)) AS q"
                      .formatted(dice.oneOf("0.03", "-9876543")))
              .withColumn("z", expr("p * q"));
      return sql(
          "SELECT max(k) AS k, g, 'c' AS s, bigint(pmod(hash(string(%s)), 100)) AS v FROM a GROUP BY g"
              .formatted(total),
          List.of(prices));
    }
  },
  TOTALS_OF_JOIN(2, 2) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      return sql(
          "SELECT a.k, %s AS g, a.s, bigint(%s) AS v FROM %s ON %s GROUP BY a.k, a.s"
              .formatted(
                  dice.oneOf("min(b.g)", "int(count(b.s))"),
                  dice.oneOf("count(*)", "sum(b.g)", "avg(b.g) * 8", "max(b.v)", "sum(b.v)"),
                  dice.oneOf("a LEFT JOIN b", "b RIGHT JOIN a", "a JOIN b"),
                  dice.oneOf("a.k = b.k", "a.g <=> b.g", "a.k = b.k AND a.v < b.v")),
          inputs);
    }
  },
  /** Reads an aggregate in a join and in a subquery. */
  BEST_GROUPS(2, 1) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      return sql(
          """
          WITH c AS (SELECT %s AS x, count(*) AS n FROM b GROUP BY 1)
          SELECT k, g, s, n AS v FROM a JOIN c ON a.g = c.x WHERE n > (SELECT min(n) FROM c)"""
              .formatted(dice.oneOf("g", "k")),
          inputs);
    }
  },
  /** Totals of one input under two filters, joined or as subqueries. */
  FILTERED_TOTALS(1, 2) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      String total =
          "(SELECT bigint(%s) AS n FROM a WHERE g >= 0 AND k < v AND (%%s))"
              .formatted(dice.oneOf("count(*)", "count(s)", "sum(v)", "max(k)", "avg(g) * 8"));
      return sql(
          dice.oneOf(
                  "SELECT x.n AS k, 1 AS g, 'd' AS s, y.n AS v FROM %s x, %s y",
                  "SELECT %s AS k, 1 AS g, 'd' AS s, %s AS v")
              .formatted(total.formatted(predicate(dice)), total.formatted(predicate(dice))),
          inputs);
    }
  },
  WINDOW(1, 2) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      Dataset<Row> rows = inputs.get(0);
      for (int i = 0; i < 3; i++) {
        String window =
            "%s OVER (PARTITION BY %s ORDER BY v)"
                .formatted(dice.oneOf("sum(v)", "rank()", "count(s)"), dice.oneOf("k", "g"));
        rows = rows.withColumn("w" + i, expr(window));
      }
      return rows.selectExpr("k", "g", "s", "bigint(w0 + w1 + w2) % 100 AS v");
    }
  },
  LAYOUT(1, 2) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      Dataset<Row> rows = inputs.get(0);
      return switch (dice.below(7)) {
        case 0 -> rows.repartition(3);
        case 1 -> rows.repartition(expr("k"));
        case 2 -> rows.coalesce(1);
        case 3 -> rows.orderBy("v", "k", "g", "s").limit(20);
        case 4 -> rows.orderBy("v");
        default -> rows.cache();
      };
    }
  },
  WRITE(1, 1) {
    @Override
    Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs) {
      String path = Folders.fresh("pipeline").toString();
      String format = dice.oneOf("parquet", "orc", "json");
      String[] partitions = dice.below(2) == 0 ? new String[] {"g"} : new String[0];
      inputs.get(0).write().format(format).partitionBy(partitions).save(path);
      return Sources.read(spark, format, path);
    }
  };

  private final int inputs;
  private final int weight;

  Operation(int inputs, int weight) {
    this.inputs = inputs;
    this.weight = weight;
  }

  abstract Dataset<Row> apply(SparkSession spark, Dice dice, List<Dataset<Row>> inputs);

  int inputs() {
    return inputs;
  }

  static Operation weighted(Dice dice) {
    List<Operation> lots =
        Arrays.stream(values())
            .flatMap(operation -> Collections.nCopies(operation.weight, operation).stream())
            .toList();
    return lots.get(dice.below(lots.size()));
  }

  private static String predicate(Dice dice) {
    return dice.oneOf(
            "k < %s",
            "k BETWEEN %1$s AND %1$s + 20",
            "k IN (%s, 7)",
            "k IS NULL OR k > %s",
            "g = %s %% 6",
            "g <> 1",
            "s = 's3'",
            "s LIKE '%%1'",
            "s NOT LIKE '%%s11%%%%' OR s LIKE '_s10%%'",
            "v < %s",
            "v > 1000")
        .formatted(dice.below(200));
  }

  private static String hint(Dice dice) {
    return dice.below(8) > 0
        ? ""
        : dice.oneOf("/*+ BROADCAST(a) */", "/*+ MERGE(a) */", "/*+ SHUFFLE_HASH(a) */");
  }

  /** The inputs are {@code a} and {@code b}. */
  private static Dataset<Row> sql(String query, List<Dataset<Row>> inputs) {
    inputs.get(0).createOrReplaceTempView("a");
    inputs.get(inputs.size() - 1).createOrReplaceTempView("b");
    return inputs.get(0).sparkSession().sql(query);
  }
}
