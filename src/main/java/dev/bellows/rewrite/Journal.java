package dev.bellows.rewrite;

import dev.bellows.catalyst.Executions;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;

/**
 * Files decisions under their query and session. A query is known by its planning tracker, the one
 * object that Spark keeps for it through every phase. Neither is kept alive by this class.
 */
public final class Journal {
  static final int QUERIES_PER_SESSION = 1000;

  private static final Map<SparkSession, Deque<QueryRecord>> BY_SESSION = new WeakHashMap<>();
  private static final Map<QueryPlanningTracker, QueryRecord> BY_QUERY = new WeakHashMap<>();
  private static final ThreadLocal<WeakReference<QueryPlanningTracker>> LAST_PLANNED =
      ThreadLocal.withInitial(() -> new WeakReference<>(null));
  private static long lastQueryId;

  private Journal() {}

  public static void record(SparkSession session, Decision decision) {
    Optional<QueryPlanningTracker> running = Executions.runningQuery(session);
    QueryPlanningTracker query =
        Executions.queryBeingPlanned()
            .or(() -> running)
            .or(() -> Optional.ofNullable(LAST_PLANNED.get().get()))
            .orElseGet(() -> new QueryPlanningTracker(scala.Option.empty()));
    QueryRecord record = open(session, query);
    if (running.equals(Optional.of(query))) {
      Executions.currentId(session).ifPresent(record::ranAs);
    }
    record.add(decision);
  }

  /** The session's latest queries on which a rule had something to say, oldest first. */
  public static synchronized List<QueryRecord> of(SparkSession session) {
    return List.copyOf(BY_SESSION.getOrDefault(session, new ArrayDeque<>()));
  }

  public static synchronized Optional<QueryRecord> of(QueryPlanningTracker query) {
    return Optional.ofNullable(BY_QUERY.get(query));
  }

  /** An id for a query that ran with no decision, and so has no record. */
  public static synchronized long nextQueryId() {
    return ++lastQueryId;
  }

  /** Physical planning for {@code explain} has neither a tracker nor an execution to go by. */
  static void noteQueryOnThisThread() {
    Executions.queryBeingPlanned().map(WeakReference::new).ifPresent(LAST_PLANNED::set);
  }

  private static synchronized QueryRecord open(SparkSession session, QueryPlanningTracker query) {
    QueryRecord record = BY_QUERY.get(query);
    if (record == null) {
      record = new QueryRecord(nextQueryId());
      BY_QUERY.put(query, record);
      Deque<QueryRecord> records = BY_SESSION.computeIfAbsent(session, key -> new ArrayDeque<>());
      records.add(record);
      if (records.size() > QUERIES_PER_SESSION) {
        records.remove();
      }
    }
    return record;
  }
}
