package dev.bellows.benchmarks.jobs;

import java.util.Map;

/** The jobs that exercise the filter rules, on sales in day order and on the same rows shuffled. */
final class FilterJobs {
  private FilterJobs() {}

  static void addTo(Map<String, Job> jobs) {
    jobs.put("full-outer-join", new FullOuterJoinThenFilter());
    addOn("sales", "", jobs);
    addOn("shuffled_sales", "-shuffled", jobs);
  }

  private static void addOn(String sales, String suffix, Map<String, Job> jobs) {
    jobs.put("one-week" + suffix, oneWeek(sales));
    jobs.put("between" + suffix, between(sales));
    jobs.put("small-left" + suffix, smallLeft(sales));
    jobs.put("rare-match" + suffix, rareMatch(sales));
    jobs.put("all-match" + suffix, allMatch(sales));
    jobs.put("all-match-merge" + suffix, allMatchWhenShuffled(sales));
  }

  private static Job oneWeek(String sales) {
    String query =
        "SELECT store_id, sum(amount) AS total FROM %s JOIN days USING (day) WHERE week = 40 %s GROUP BY 1";
    return new SqlJob(
        query.formatted(sales, ""),
        query.formatted(sales, "AND day BETWEEN DATE '2025-10-08' AND DATE '2025-10-14'"));
  }

  private static Job between(String sales) {
    String query =
        """
        SELECT period, sum(amount) AS total
        FROM %s JOIN periods ON day BETWEEN first_day AND last_day
        WHERE period IN (9, 10) %s GROUP BY 1""";
    return new SqlJob(
        query.formatted(sales, ""),
        query.formatted(sales, "AND day BETWEEN DATE '2025-09-28' AND DATE '2025-11-26'"));
  }

  private static Job smallLeft(String sales) {
    String query =
        """
        WITH few AS (SELECT * FROM returns WHERE return_id < 10000)
        SELECT reason, sum(amount) AS total FROM few LEFT JOIN %s USING (sale_id) GROUP BY 1""";
    return new SqlJob(query.formatted(sales), query.formatted(matching(sales, "few")));
  }

  /** The hint keeps it a shuffle join, which Bellows would otherwise turn into a broadcast. */
  private static Job rareMatch(String sales) {
    String query =
        "SELECT /*+ MERGE(returns) */ reason, sum(amount) AS total FROM %s JOIN returns USING (sale_id) GROUP BY 1";
    return new SqlJob(query.formatted(sales), query.formatted(matching(sales, "returns")));
  }

  private static AlreadyGood allMatch(String sales) {
    return spark ->
        spark.sql(
            "SELECT week, sum(amount) AS total FROM %s JOIN days USING (day) GROUP BY 1"
                .formatted(sales));
  }

  private static AlreadyGood allMatchWhenShuffled(String sales) {
    return spark ->
        spark.sql(
            "SELECT /*+ MERGE(days) */ week, sum(amount) AS total FROM %s JOIN days USING (day) GROUP BY 1"
                .formatted(sales));
  }

  private static String matching(String sales, String keys) {
    return "(SELECT /*+ BROADCAST(k) */ * FROM %s LEFT SEMI JOIN %s k USING (sale_id))"
        .formatted(sales, keys);
  }
}
