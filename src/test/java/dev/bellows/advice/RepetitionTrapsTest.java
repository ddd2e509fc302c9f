package dev.bellows.advice;

import dev.bellows.testing.Tables;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class RepetitionTrapsTest extends AdviceFixture {
  @Test
  void cacheDroppedUnread() {
    Dataset<Row> cached = sales().select("id", "shop").cache();
    cached.count();
    cached.unpersist(true);
    advises("unused-cache").contains("cache of id, shop", "never read again", "20,000 rows");
  }

  @Test
  void cacheHeldAfterItsLastUse() {
    Dataset<Row> cached = sales().cache();
    cached.count();
    run(cached);
    runOtherQueries();
    advises("unused-cache").contains("held through 10 later queries", "df.unpersist()");
  }

  @Test
  void cacheReadAgainAndDropped() {
    Dataset<Row> cached = sales().cache();
    cached.count();
    run(cached);
    cached.unpersist(true);
    runOtherQueries();
    isSilentOn("unused-cache");
  }

  @Test
  void cacheReadTwiceByOneQuery() {
    Dataset<Row> cached = sales().cache();
    run(cached.union(cached));
    cached.unpersist(true);
    isSilentOn("unused-cache");
  }

  @Test
  void cacheReadAgainOnlyAsAnRdd() {
    Dataset<Row> cached = sales().cache();
    cached.count();
    cached.javaRDD().count();
    cached.unpersist(true);
    isSilentOn("unused-cache");
  }

  @Test
  void joinComputedByTwoActions() {
    Dataset<Row> joined = joined();
    joined.count();
    run(joined.select("city", "amount"));
    advises("missing-cache").contains("Join over", "2 runs", "df.cache()");
  }

  @Test
  void joinCachedOrPlainScanRepeated() {
    Dataset<Row> joined = joined().cache();
    joined.count();
    run(joined.select("city", "amount"));
    run(sales());
    run(sales());
    isSilentOn("missing-cache");
  }

  @Test
  void countedInALoop() {
    for (int i = 0; i < 5; i++) {
      sales().where("amount > 5").count();
    }
    advises("repeated-count").contains("5 runs", "n = df.count()");
    isSilentOn("query-loop");
  }

  @Test
  void countedOnceOrAsTheDataGrows() {
    String path = freshPath();
    for (int i = 0; i < 3; i++) {
      spark.range(0, 5, 1, 1).write().mode("append").parquet(path);
      spark.read().parquet(path).count();
    }
    sales().count();
    isSilentOn("repeated-count");
  }

  @Test
  void oneQueryForEachValue() {
    Dataset<Row> sales = sales();
    for (int i = 0; i < 11; i++) {
      sales.where("amount > 5 AND customer = " + (987_654 + i)).collect();
    }
    advises("query-loop").contains("11 runs", "df.groupBy(\"customer\")").doesNotContain("9876");
  }

  @Test
  void oneQueryForAllValues() {
    sales().where("amount > 5").groupBy("customer").count().collect();
    isSilentOn("query-loop");
  }

  private Dataset<Row> joined() {
    return sales().join(Tables.customers(spark), "customer");
  }

  private void runOtherQueries() {
    IntStream.range(0, 10).forEach(i -> spark.range(1).collect());
  }
}
