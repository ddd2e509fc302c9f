package dev.bellows.chain;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Tables;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Seeded random chains: rows, schema, analysis errors and cache hits must be stock Spark's. */
class RandomChainsTest {
  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("seeds", 25));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void behavesAsOnStock(long seed) {
    RuleFixture.of(RuleName.FoldColumnChain).onAny(spark -> new RandomChain(spark, seed).build());
  }

  private static final class RandomChain {
    private final Random random;
    private final List<Dataset<Row>> links = new ArrayList<>();
    private final List<String> events = new ArrayList<>();
    private int joins;

    RandomChain(SparkSession spark, long seed) {
      random = new Random(seed * 7919);
      links.add(Tables.parquet(spark, "SELECT id, id % 3 AS a, nullif(id, 2) AS b FROM range(6)"));
    }

    /** The last link, with the errors and cache hits as one more column. */
    Dataset<Row> build() {
      for (int i = 0; i < 45; i++) {
        try {
          links.add(step(last(), "c" + i));
        } catch (Exception failure) {
          if (!(failure instanceof AnalysisException error)) {
            throw failure;
          }
          // The start names the error; the rest may list columns in any order.
          events.add(i + ":" + error.getSimpleMessage().split("[ \\]]", 2)[0]);
        }
      }
      for (int caches = random.nextInt(3); caches > 0; caches--) {
        anyLink().cache();
      }
      for (Dataset<Row> link : List.of(anyLink(), last())) {
        Trees.nodesOf(InMemoryRelation.class, link.queryExecution().withCachedData())
            .forEach(cache -> events.add("hit " + cache.schema().simpleString()));
      }
      return last().withColumn("events", lit(events.stream().sorted().toList().toString()));
    }

    private Dataset<Row> step(Dataset<Row> frame, String name) {
      return switch (random.nextInt(40)) {
        case 0, 1, 2 -> frame.withColumnRenamed(nameIn(frame), name);
        case 3, 4, 5 -> frame.columns().length > 3 ? frame.drop(nameIn(frame)) : frame;
        case 6, 7, 8, 9 -> frame.withColumn(nameIn(frame), value(frame));
        case 10 -> frame.where(value(frame).notEqual(4).or(col(nameIn(frame)).isNull()));
        case 11 -> frame.where(col(nameIn(anyLink())).eqNullSafe(3).unary_$bang());
        case 12 -> frame.where(ancestorColumn().eqNullSafe(5).unary_$bang());
        case 13 -> frame.withColumn(name, ancestorColumn());
        case 14 -> frame.select(value(frame).as(name), col("*"));
        case 15 -> frame.select(col(nameIn(frame)), col(nameIn(frame)), value(frame).as(name));
        case 16 -> frame.withColumn(name, col("_metadata.row_index"));
        case 17, 18 -> joins++ < 2 ? selfJoin(frame) : frame;
        case 19 -> random.nextInt(4) == 0 ? frame.sortWithinPartitions(ancestorColumn()) : frame;
        default -> frame.withColumn(name, value(frame));
      };
    }

    private Dataset<Row> selfJoin(Dataset<Row> frame) {
      Dataset<Row> other = anyLink();
      String mine = nameIn(frame);
      String theirs = nameIn(other);
      return switch (random.nextInt(6)) {
        case 0 -> frame.join(other, frame.col(mine).equalTo(other.col(theirs)), "semi");
        case 1 -> other.join(frame, frame.col(mine).equalTo(other.col(theirs)), "left");
        case 2 -> frame.join(other, frame.col(theirs).equalTo(other.col(theirs)), "left");
        case 3 -> frame.join(other.select(theirs), theirs, "left");
        case 4 -> frame.crossJoin(other).select(frame.col(mine), other.col(theirs).as("j"));
        default -> frame.unionByName(other, true);
      };
    }

    private Column value(Dataset<Row> frame) {
      Column first = random.nextBoolean() ? col(nameIn(frame)) : frame.col(nameIn(frame));
      return switch (random.nextInt(4)) {
        case 0 -> lit(random.nextLong(5));
        case 1 -> first.plus(col(nameIn(frame)));
        case 2 -> when(first.gt(2), first.mod(3)).otherwise(7L);
        default -> first;
      };
    }

    private Column ancestorColumn() {
      Dataset<Row> ancestor = anyLink();
      return ancestor.col(nameIn(ancestor));
    }

    private String nameIn(Dataset<Row> frame) {
      return frame.columns()[random.nextInt(frame.columns().length)];
    }

    private Dataset<Row> anyLink() {
      return links.get(random.nextInt(links.size()));
    }

    private Dataset<Row> last() {
      return links.get(links.size() - 1);
    }
  }
}
