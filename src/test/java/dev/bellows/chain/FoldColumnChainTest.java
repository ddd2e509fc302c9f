package dev.bellows.chain;

import static dev.bellows.testing.Tables.customers;
import static dev.bellows.testing.Tables.sales;
import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.udf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.Folders;
import dev.bellows.testing.Result;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.util.QueryExecutionListener;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FoldColumnChainTest {
  private final RuleFixture rule = RuleFixture.of(RuleName.FoldColumnChain);

  @ParameterizedTest
  @ValueSource(ints = {10, 60})
  void analyzedPlanStopsDeepening(int calls) {
    Result result = rule.on(spark -> extend(customers(spark), "c", calls)).applies();
    assertThat(size(result.frame().queryExecution().analyzed())).isEqualTo(2);
    assertThat(size(result.stockFrame().queryExecution().analyzed())).isEqualTo(calls + 1);
    assertThat(result.frame().queryExecution().optimizedPlan().canonicalized().treeString())
        .isEqualTo(
            result.stockFrame().queryExecution().optimizedPlan().canonicalized().treeString());
  }

  @Test
  void foldsOverwritesRenamesDropsAndFilters() {
    Result result =
        rule.on(
                spark -> {
                  Dataset<Row> frame = customers(spark);
                  for (int i = 0; i < 6; i++) {
                    frame =
                        frame
                            .withColumn("customer", expr("customer + 1"))
                            .withColumn("t", expr("concat(city, customer)"))
                            .withColumnRenamed("t", "t" + i)
                            .where("customer <> " + i * 50)
                            .drop("t" + (i - 2));
                  }
                  return frame;
                })
            .applies();
    assertThat(size(result.frame().queryExecution().analyzed())).isLessThanOrEqualTo(3);
  }

  @Test
  void runsChainTooDeepForTheStack() {
    Dataset<Row> frame = Sessions.bellows().range(1).toDF("customer");
    for (int i = 0; i < 2000; i++) {
      frame = frame.withColumn("c", col("customer").plus(i));
    }
    assertThat(frame.first().getLong(1)).isEqualTo(1999);
  }

  @Test
  void callsThatAreNotPlainProjectionsBehaveAsOnStock() {
    for (String call :
        List.of(
            "explode(array(c1, c2))",
            "sum(c1) OVER (PARTITION BY city)",
            "transform(array(c1), c2 -> c2 + c3)",
            "struct(*)",
            "window(timestamp_seconds(c1), '1 minute')",
            "input_file_name()",
            "(SELECT 1)",
            "max(c1)",
            "c1 + array(1)",
            "nothing(c1)",
            "C1 + c1.x")) {
      rule.onAny(
          spark -> extend(extend(customers(spark), "c", 10).withColumn("x", expr(call)), "d", 2));
    }
  }

  @Test
  void writeCommandHoldsStockNodesAndHitsCaches() {
    rule.on(
        spark -> {
          LongAccumulator rows = spark.sparkContext().longAccumulator();
          UDF1<Integer, Integer> counting =
              value -> {
                rows.add(1);
                return value;
              };
          Dataset<Row> link =
              customers(spark)
                  .withColumn("n", udf(counting, DataTypes.IntegerType).apply(col("customer")));
          Dataset<Row> last = extend(link, "c", 12);
          List<Long> counts = new ArrayList<>();
          List<Boolean> chains = new CopyOnWriteArrayList<>();
          spark
              .listenerManager()
              .register(
                  new QueryExecutionListener() {
                    @Override
                    public void onSuccess(String action, QueryExecution query, long nanos) {
                      chains.add(query.analyzed().toString().contains("FoldedChain"));
                    }

                    @Override
                    public void onFailure(String action, QueryExecution query, Exception failure) {}
                  });
          for (Dataset<Row> cached : List.of(sales(spark), link, last, last.distinct())) {
            cached.cache();
            for (int i = 0; i < 2; i++) {
              last.distinct().write().format("noop").mode("append").save();
            }
            counts.add(rows.value());
            cached.unpersist();
          }
          assertThatCode(spark.sparkContext().listenerBus()::waitUntilEmpty)
              .doesNotThrowAnyException();
          assertThat(chains).containsOnly(false);
          return spark.range(1).select(lit(counts.toString()));
        });
  }

  @Test
  void passesSparksComparisonOfItsTwoAnalyzers() {
    rule.with("spark.sql.analyzer.singlePassResolver.dualRunWithLegacy", "true")
        .on(spark -> extend(spark.range(3).toDF("customer"), "c", 12));
  }

  @Test
  void leavesShortChains() {
    rule.on(spark -> extend(customers(spark), "c", 5)).doesNotApply();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 4, 11})
  void hitsCacheOnAnyLinkEvenIfMadeLast(int link) {
    Result result =
        rule.on(
            spark -> {
              Dataset<Row> cached = extend(customers(spark), "a", link + 1);
              Dataset<Row> last = extend(cached, "b", 12 - link);
              last.storageLevel();
              cached.cache();
              return last;
            });
    assertCachedColumns(result.applies(), link + 3);
  }

  @Test
  void hitsCacheOfFoldedFrameThatHasAlreadyRun() {
    Result result =
        rule.on(
            spark -> {
              Dataset<Row> cached = extend(customers(spark), "a", 12);
              cached.collect();
              cached.cache();
              return extend(customers(spark), "a", 12).groupBy("a3").count();
            });
    assertCachedColumns(result, 14);
  }

  @Test
  void doesNotHitCacheOfEquivalentSelect() {
    Result result =
        rule.on(
            spark -> {
              for (int width : new int[] {11, 12}) {
                Column[] columns =
                    IntStream.range(-1, width)
                        .mapToObj(i -> i < 0 ? col("*") : col("customer").plus(i).as("a" + i))
                        .toArray(Column[]::new);
                customers(spark).select(columns).cache();
              }
              return extend(customers(spark), "a", 12);
            });
    assertThat(
            Trees.nodesOf(InMemoryRelation.class, result.frame().queryExecution().withCachedData()))
        .isEmpty();
  }

  @Test
  void forgetsUnpersistedLinkInCacheBuiltOnIt() {
    rule.on(
        spark -> {
          Dataset<Row> link = extend(customers(spark), "a", 3).cache();
          Dataset<Row> last = extend(link, "b", 12).cache();
          link.unpersist();
          return spark
              .range(1)
              .select(
                  lit(
                      last.queryExecution()
                          .optimizedPlan()
                          .toString()
                          .split("InMemoryRelation", -1)
                          .length));
        });
  }

  @Test
  void keepsHintInsideCachedChain() {
    Result result =
        rule.with("spark.sql.autoBroadcastJoinThreshold", "-1")
            .on(
                spark ->
                    sales(spark)
                        .join(extend(broadcast(customers(spark)), "c", 12).cache(), "customer"));
    assertThat(Result.executed(result.frame(), BroadcastHashJoinExec.class)).hasSize(1);
  }

  @Test
  void filtersAndSortsOnDroppedColumnThatSelectCannotSee() {
    rule.on(spark -> withoutCity(spark).where("city = 'city3'"));
    rule.on(spark -> withoutCity(spark).orderBy("city", "customer").limit(20));
    rule.on(spark -> withoutCity(spark).repartition(col("city")));
    rule.onFailing("UNRESOLVED_COLUMN", spark -> withoutCity(spark).select("city"));
    rule.onFailing("UNRESOLVED_COLUMN", spark -> withoutCity(spark).where("town = 1"));
  }

  @Test
  void findsAncestorsVersionOfOverwrittenColumn() {
    rule.on(
        spark -> {
          Dataset<Row> ancestor = extend(customers(spark), "a", 3);
          Dataset<Row> last = extend(ancestor.withColumn("a1", lit(0)), "b", 12);
          return last.where(ancestor.col("a1").gt(400));
        });
  }

  @Test
  void reachesMetadataColumns() {
    rule.on(spark -> extend(customers(spark), "c", 12).select("c3", "_metadata.file_name"));
    rule.on(
        spark -> {
          Dataset<Row> frame = extend(customers(spark), "c", 12);
          return extend(
              frame.withColumn("file", frame.metadataColumn("_metadata").getField("file_size")),
              "d",
              12);
        });
  }

  @Test
  void keepsHiddenKeysOfUsingJoin() {
    rule.on(
        spark ->
            extend(
                    customers(spark)
                        .as("l")
                        .join(spark.range(600).toDF("customer").as("r"), "customer", "full"),
                    "c",
                    12)
                .select("l.customer", "r.customer", "c11"));
  }

  @Test
  void selfJoinsBehaveAsOnStock() {
    rule.on(
        spark -> {
          Dataset<Row> frame = extend(customers(spark), "c", 12);
          return frame.as("l").join(frame.as("r"), expr("l.c3 = r.c5"));
        });
    rule.onFailing(
        "",
        spark -> {
          Dataset<Row> ancestor = extend(customers(spark), "a", 3);
          Dataset<Row> last = extend(ancestor, "b", 12);
          return last.join(ancestor, last.col("a1").gt(ancestor.col("a2")));
        });
  }

  @Test
  void staysFoldedUnderJoinWithAnotherTable() {
    Result result =
        rule.on(
            spark ->
                extend(extend(customers(spark), "a", 30).join(sales(spark), "customer"), "b", 30)
                    .where("id < 99"));
    assertThat(size(result.frame().queryExecution().analyzed())).isLessThan(10);
  }

  @Test
  void keepsSeededValuesAndEachStepsErrorMode() {
    rule.on(
            spark -> {
              spark.conf().set("spark.sql.ansi.enabled", "false");
              Dataset<Row> frame = customers(spark).withColumn("n", expr("int(city)"));
              spark.conf().set("spark.sql.ansi.enabled", "true");
              return extend(
                  frame.withColumn("r", expr("rand(1)")).withColumn("s", expr("r + r")), "c", 12);
            })
        .applies();
  }

  @Test
  void guardedErrorStaysSilent() {
    rule.with("spark.sql.ansi.enabled", "true")
        .with("spark.sql.codegen.wholeStage", "false")
        .on(
            spark -> {
              Dataset<Row> frame =
                  customers(spark)
                      .withColumn("x", expr("1 / customer"))
                      .withColumn("b", expr("customer * 2"))
                      .withColumn("z", expr("if(customer <> 0, x, 0)"))
                      .withColumn("d", expr("b + 1"));
              return extend(frame, "c", 12).drop("x");
            })
        .applies();
  }

  @Test
  void viewsHoldStockNodesAndServeSubqueries() {
    Result result =
        rule.on(
            spark -> {
              extend(customers(spark), "c", 12).createOrReplaceTempView("wide");
              return spark.sql("SELECT * FROM wide WHERE c1 IN (SELECT c11 FROM wide)");
            });
    assertThat(Chains.anyIn(result.frame().queryExecution().analyzed())).isFalse();
  }

  @Test
  void writesAndFeedsRdds() {
    rule.on(
            spark -> {
              String path = Folders.fresh("out").toString();
              Dataset<Row> frame =
                  extend(
                      customers(spark).withColumn("now", expr("current_date() IS NULL")), "c", 12);
              frame.write().parquet(path);
              return spark.read().parquet(path).withColumn("n", lit(frame.javaRDD().count()));
            })
        .applies();
  }

  @Test
  void runsWhenSwitchedOffAfterBuilding() {
    rule.on(
        spark -> {
          Dataset<Row> frame = withoutCity(spark);
          spark.conf().set("spark.bellows.enabled", "false");
          return extend(frame, "d", 3).union(extend(frame.where("city = 'city1'"), "d", 3));
        });
  }

  @Test
  void servesLibraryThatCallsTheOptimizerItself() {
    SparkSession spark = Sessions.bellows();
    Dataset<Row> frame =
        extend(customers(spark).withColumn("n", expr("nvl(city, '')")), "c", 12).select("n", "c3");
    LogicalPlan optimized =
        spark.sessionState().optimizer().execute(frame.queryExecution().analyzed());
    assertThat(optimized.sameResult(frame.queryExecution().optimizedPlan())).isTrue();
  }

  @Test
  void hasTheSemanticsOfTheStockPlan() {
    SparkSession spark = Sessions.bellows();
    Dataset<Row> folded = extend(customers(spark), "c", 12);
    spark.conf().set("spark.bellows.excludedRules", "chain");
    Dataset<Row> stock = extend(customers(spark), "c", 12);
    assertThat(folded.sameSemantics(stock)).isTrue();
    assertThat(folded.semanticHash()).isEqualTo(stock.semanticHash());
    assertThat(folded.sameSemantics(extend(customers(spark), "c", 13))).isFalse();
  }

  @Test
  void dryRunOnlyReports() {
    Result result =
        rule.with("spark.bellows.dryRun", "true").on(spark -> extend(customers(spark), "c", 12));
    assertThat(size(result.frame().queryExecution().analyzed())).isEqualTo(13);
    assertThat(result.decisions()).singleElement().asString().contains("dry run");
  }

  private static Dataset<Row> extend(Dataset<Row> frame, String prefix, int calls) {
    for (int i = 0; i < calls; i++) {
      frame = frame.withColumn(prefix + i, col("customer").plus(i));
    }
    return frame;
  }

  private static Dataset<Row> withoutCity(SparkSession spark) {
    return extend(customers(spark).drop("city"), "c", 12);
  }

  private static long size(LogicalPlan plan) {
    return Trees.nodes(plan).count();
  }

  private static void assertCachedColumns(Result result, int columns) {
    assertThat(
            Trees.nodesOf(InMemoryRelation.class, result.frame().queryExecution().withCachedData()))
        .singleElement()
        .satisfies(cache -> assertThat(cache.output().size()).isEqualTo(columns));
  }
}
