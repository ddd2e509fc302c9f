package dev.bellows.ui;

import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.Scala;
import dev.bellows.report.Advice;
import dev.bellows.report.Outlet;
import dev.bellows.report.QueryReport;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.internal.StaticSQLConf;
import org.apache.spark.status.KVUtils;
import org.apache.spark.ui.SparkUI;
import org.apache.spark.util.kvstore.KVIndex;
import org.apache.spark.util.kvstore.KVStore;
import org.apache.spark.util.kvstore.KVStoreView;
import org.jspecify.annotations.Nullable;

/** What the tab shows, in the UI's own store, which a history server may keep on disk. */
final class TabStore implements Outlet {
  static final int MAX_ADVICE = 500;

  /** A query in the store, which needs a class with a key. */
  public static final class StoredQuery {
    @KVIndex public long executionId;
    public @Nullable QueryReport report;
  }

  /** A piece of advice in the store. */
  public static final class StoredAdvice {
    @KVIndex public long id;
    public @Nullable Advice advice;
  }

  private final KVStore store;
  private final int maxQueries;
  private final Deque<Long> oldestFirst = new ArrayDeque<>();

  TabStore(KVStore store, SparkConf conf) {
    this.store = store;
    this.maxQueries = (Integer) conf.get(StaticSQLConf.UI_RETAINED_EXECUTIONS());
  }

  static TabStore of(SparkUI ui) {
    return new TabStore(ui.store().store(), ui.conf());
  }

  @Override
  public void show(QueryReport query) {
    StoredQuery stored = new StoredQuery();
    stored.executionId = query.executionId();
    stored.report = query;
    call(
        () -> {
          store.write(stored);
          oldestFirst.add(stored.executionId);
          if (oldestFirst.size() > maxQueries) {
            store.delete(StoredQuery.class, oldestFirst.remove());
          }
          return stored;
        });
  }

  @Override
  public void show(Advice advice, boolean isNew) {
    StoredAdvice stored = new StoredAdvice();
    stored.id = advice.id();
    stored.advice = advice;
    call(
        () -> {
          store.write(stored);
          if (store.count(StoredAdvice.class) > MAX_ADVICE) {
            store.delete(StoredAdvice.class, advice().get(MAX_ADVICE).id());
          }
          return stored;
        });
  }

  long queryCount() {
    return call(() -> store.count(StoredQuery.class));
  }

  /** The latest first. */
  List<QueryReport> queries(long skip, int max) {
    var view = call(() -> store.view(StoredQuery.class).reverse().skip(skip).max(max));
    return read(view).map(stored -> requireNonNull(stored.report)).toList();
  }

  /** The costliest first. */
  List<Advice> advice() {
    return read(call(() -> store.view(StoredAdvice.class)))
        .map(stored -> requireNonNull(stored.advice))
        .sorted(Advice.COSTLIEST_FIRST)
        .toList();
  }

  private static <T> Stream<T> read(KVStoreView<T> view) {
    return Scala.stream(KVUtils.viewToSeq(view));
  }

  private static <T> T call(Callable<T> access) {
    try {
      return access.call();
    } catch (Exception failure) {
      throw new IllegalStateException("The UI's store failed", failure);
    }
  }
}
