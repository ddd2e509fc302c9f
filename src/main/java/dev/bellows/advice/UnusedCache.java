package dev.bellows.advice;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.QueryOrigin;
import dev.bellows.report.Stage;
import dev.bellows.rewrite.AdviceName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec;

/** A cache was filled and never read again, or is held long after its last use. */
final class UnusedCache extends NamedTrap {
  private static final int MAX_CACHES = 500;
  private static final int IDLE_QUERIES = 10;
  private static final long IDLE_MILLIS = TimeUnit.MINUTES.toMillis(5);

  /** By RDD id. Caches belong to the context, so any session's read is a use. */
  private final Map<Integer, Cache> caches = new LRUMap<>(MAX_CACHES, 16);

  private static final class Cache {
    final QueryOrigin filledBy;
    final String subject;
    final long rows;
    final long fillMillis;
    long reads;
    long idleQueries;
    long idleMillis;
    boolean reported;

    Cache(FinishedQuery query, InMemoryTableScanExec scan, int rddId) {
      this.filledBy = query.origin();
      this.subject =
          "cache of " + Expressions.columnNames(Scala.<Attribute>list(scan.relation().output()));
      this.rows = query.rowsOut(scan);
      this.fillMillis =
          Stage.elapsedMillis(
              query.stages().stream().filter(stage -> stage.caches().containsKey(rddId)));
    }

    void read(long times) {
      reads += times;
      idleQueries = 0;
      idleMillis = 0;
    }
  }

  UnusedCache() {
    super(AdviceName.UNUSED_CACHE);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    Map<Integer, String> touched = new HashMap<>();
    query.stages().forEach(stage -> touched.putAll(stage.caches()));
    touched.forEach((rddId, name) -> noteRead(query, rddId, name));
    List<Finding> findings = new ArrayList<>();
    caches.forEach(
        (rddId, cache) -> {
          if (!touched.containsKey(rddId) && cache.filledBy.session() == query.origin().session()) {
            cache.idleQueries++;
            cache.idleMillis += query.millis();
            heldTooLong(cache, rddId, query.context()).ifPresent(findings::add);
          }
        });
    return findings.stream();
  }

  @Override
  public void passOver(Stage stage) {
    for (int rddId : stage.caches().keySet()) {
      Optional.ofNullable(caches.get(rddId)).ifPresent(cache -> cache.read(1));
    }
  }

  @Override
  public Stream<Finding> onUnpersist(int rddId) {
    return Stream.ofNullable(caches.remove(rddId)).flatMap(UnusedCache::neverReadAgain);
  }

  @Override
  public Stream<Finding> onApplicationEnd() {
    return caches.values().stream().flatMap(UnusedCache::neverReadAgain);
  }

  private void noteRead(FinishedQuery query, int rddId, String name) {
    // The name links a plan to its RDD. Asking the cache for the RDD could fill it again.
    List<InMemoryTableScanExec> scans =
        query
            .operators()
            .ofType(InMemoryTableScanExec.class)
            .filter(scan -> scan.relation().cacheBuilder().cachedName().equals(name))
            .toList();
    Cache cache = caches.get(rddId);
    if (cache == null && !scans.isEmpty() && query.operators().filled(scans.get(0))) {
      cache = new Cache(query, scans.get(0), rddId);
      caches.put(rddId, cache);
    }
    if (cache != null) {
      cache.read(Math.max(1, scans.size()));
    }
  }

  private static Stream<Finding> neverReadAgain(Cache cache) {
    if (cache.reads > 1 || cache.reported) {
      return Stream.empty();
    }
    return Stream.of(
        new Finding(
            cache.filledBy,
            cache.subject,
            "the cache was filled and never read again",
            Figures.count(cache.rows, "row") + " cached in " + Figures.time(cache.fillMillis),
            "df = df  # without .cache() or .persist()",
            cache.fillMillis));
  }

  private static Optional<Finding> heldTooLong(Cache cache, int rddId, SparkContext context) {
    if (cache.reported
        || cache.idleQueries < IDLE_QUERIES
        || cache.idleMillis < cache.filledBy.floor(IDLE_MILLIS)) {
      return Optional.empty();
    }
    cache.reported = true;
    long bytes =
        Scala.stream(context.statusStore().rddList(true))
            .filter(stored -> stored.id() == rddId)
            .mapToLong(stored -> stored.memoryUsed() + stored.diskUsed())
            .sum();
    if (bytes < cache.filledBy.settings().minBytes()) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            cache.filledBy,
            cache.subject,
            "the cache is held long after its last use, in memory that later queries could have",
            "%s held through %d later queries that took %s"
                .formatted(Bytes.text(bytes), cache.idleQueries, Figures.time(cache.idleMillis)),
            "df.unpersist()",
            cache.idleMillis));
  }
}
