package dev.bellows.report;

import dev.bellows.rewrite.AdviceName;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.commons.collections4.queue.CircularFifoQueue;
import org.apache.spark.sql.SparkSession;

/** The advice and the latest shuffles of one session, which this class does not keep alive. */
public final class SessionReport {
  static final int MAX_QUERIES = 1000;
  static final int MAX_PLACES = 200;
  private static final long REAL_COST_MILLIS = 2000;

  private static final Map<SparkSession, SessionReport> ALL = new WeakHashMap<>();
  private static final AtomicLong LAST_ADVICE_ID = new AtomicLong();

  /** The subject counts only where the call site does not tell places apart. */
  private record Place(AdviceName name, String callSite, String subject) {}

  /** Advice as it now stands, and whether this is the first that is heard of it. */
  record Update(Advice advice, boolean isNew) {}

  private final Collection<QueryReport> shuffling = new CircularFifoQueue<>(MAX_QUERIES);
  private final Map<Place, Long> millisWhileSilent = new LRUMap<>(MAX_PLACES, 1);
  private final Map<Place, Advice> given = new HashMap<>();

  private SessionReport() {}

  static synchronized SessionReport open(SparkSession session) {
    return ALL.computeIfAbsent(session, key -> new SessionReport());
  }

  /** Empty for a session without Bellows. */
  static synchronized Optional<SessionReport> of(SparkSession session) {
    return Optional.ofNullable(ALL.get(session));
  }

  synchronized List<QueryReport> queriesThatShuffled() {
    return List.copyOf(shuffling);
  }

  synchronized List<Advice> advice() {
    return given.values().stream().sorted(Advice.COSTLIEST_FIRST).toList();
  }

  synchronized void add(QueryReport query) {
    if (!query.shuffles().isEmpty()) {
      shuffling.add(query);
    }
  }

  /** Adds to the cost of the finding's place; empty while that is too small to speak of. */
  synchronized Optional<Update> add(AdviceName name, Finding finding) {
    QueryOrigin origin = finding.origin();
    Redaction redaction = origin.redaction();
    String subject = redaction.apply(finding.subject());
    Place place =
        new Place(name, origin.callSite(), namesOneLine(origin.callSite()) ? "" : subject);
    Advice earlier = given.get(place);
    long millis =
        finding.millis()
            + (earlier == null ? millisWhileSilent.getOrDefault(place, 0L) : earlier.costMillis());
    if (earlier == null && (millis < origin.floor(REAL_COST_MILLIS) || !makeRoomFor(millis))) {
      millisWhileSilent.put(place, millis);
      return Optional.empty();
    }
    Advice advice =
        new Advice(
            earlier == null ? LAST_ADVICE_ID.incrementAndGet() : earlier.id(),
            name.text(),
            origin.queryId(),
            origin.executionId(),
            origin.callSite(),
            subject,
            finding.reason(),
            redaction.apply(finding.evidence()),
            redaction.apply(finding.fix()),
            millis);
    millisWhileSilent.remove(place);
    given.put(place, advice);
    return Optional.of(new Update(advice, earlier == null));
  }

  /** In a shell, every statement is at {@code <stdin>:1} or {@code <console>:1}. */
  private static boolean namesOneLine(String callSite) {
    return !callSite.isEmpty() && !callSite.contains(">:");
  }

  /** When the report is full, the cheapest advice gives way to a costlier one. */
  private boolean makeRoomFor(long millis) {
    if (given.size() < MAX_PLACES) {
      return true;
    }
    Advice cheapest = Collections.max(given.values(), Advice.COSTLIEST_FIRST);
    return cheapest.costMillis() < millis && given.values().remove(cheapest);
  }
}
