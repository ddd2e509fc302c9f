package dev.bellows.benchmarks.jmh;

import dev.bellows.benchmarks.Parameters;
import dev.bellows.benchmarks.data.SampleData;
import dev.bellows.benchmarks.data.SampleTable;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;
import org.apache.spark.sql.SparkSession;

/** What Bellows adds to planning a query that no rule changes, from its text to its operators. */
final class PlanningCost {
  static final String NAME = "planning";

  private static final int ROUNDS = 300;

  private record Query(String name, String sql) {}

  private static final List<Query> QUERIES =
      List.of(
          new Query("Filter", "SELECT sale_id, amount FROM sales WHERE store_id = 7"),
          new Query(
              "Aggregate and sort",
              """
              SELECT year(day), store_id, sum(amount) AS total FROM sales WHERE quantity > 3
              GROUP BY 1, 2 HAVING count(*) > 5 ORDER BY total DESC LIMIT 10"""),
          new Query(
              "Join of large tables",
              """
              SELECT a.store_id, sum(b.amount) FROM sales a JOIN sales b
              ON b.sale_id = a.sale_id + 1 GROUP BY a.store_id"""),
          new Query(
              "Small joins and a window",
              """
              WITH weeks AS (SELECT week, min(day) AS first FROM days GROUP BY week)
              SELECT a.day, first, rank() OVER (PARTITION BY a.week ORDER BY b.day)
              FROM days a JOIN weeks USING (week) LEFT JOIN days b ON b.day_number = a.week
              WHERE a.day_number > (SELECT avg(week) FROM days)"""));

  private PlanningCost() {}

  static void print() throws IOException {
    try (Testbed testbed = new Testbed()) {
      new SampleData(Parameters.dataFolder(), Parameters.scale(), System.out)
          .register(testbed, SampleTable.SALES, SampleTable.DAYS);
      for (int warmup = Parameters.wholeNumber("warmups", 0); warmup > 0; warmup--) {
        QUERIES.forEach(query -> time(query, testbed));
      }
      for (Query query : QUERIES) {
        Map<Arm, DescriptiveStatistics> millis = time(query, testbed);
        double stock = millis.get(Arm.STOCK).getPercentile(50);
        double bellows = millis.get(Arm.BELLOWS).getPercentile(50);
        System.out.printf(
            "%-26s stock %6.2f ms, Bellows %6.2f ms, %+.1f%%%n",
            query.name(), stock, bellows, 100 * (bellows / stock - 1));
      }
      SparkSession spark = testbed.session(Arm.BELLOWS);
      var changes =
          spark.sql("SELECT DISTINCT rule FROM bellows_report() WHERE outcome = 'applied'");
      if (!changes.isEmpty()) {
        throw new IllegalStateException("These changed a plan: " + changes.collectAsList());
      }
    }
  }

  private static Map<Arm, DescriptiveStatistics> time(Query query, Testbed testbed) {
    var millis =
        Map.of(Arm.STOCK, new DescriptiveStatistics(), Arm.BELLOWS, new DescriptiveStatistics());
    for (int round = 0; round < ROUNDS; round++) {
      for (Arm arm : Arm.inTurn(round, Arm.STOCK, Arm.BELLOWS)) {
        SparkSession spark = testbed.session(arm);
        long start = System.nanoTime();
        spark.sql(query.sql()).queryExecution().executedPlan();
        millis.get(arm).addValue((System.nanoTime() - start) / 1e6);
      }
    }
    return millis;
  }
}
