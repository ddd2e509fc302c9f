package dev.bellows.join;

import dev.bellows.catalyst.Executions;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;

/** The memory that our broadcasts take in this driver, over all its sessions' running queries. */
final class BroadcastLedger {
  private record Entry(long bytes, Optional<Long> executionId) {
    /** Outside an execution, as for {@code rdd}, a broadcast counts until its plan is collected. */
    boolean isHeld() {
      return executionId.map(id -> Executions.running(id).isPresent()).orElse(true);
    }
  }

  private static final Map<SQLMetric, Entry> ENTRIES = new WeakHashMap<>();

  private BroadcastLedger() {}

  /** Books the lookup's memory, unless that would bring the total over {@code budget}. */
  static synchronized boolean reserve(MeasuredLookup lookup, long budget, SparkSession session) {
    // Stages are copied and reused, but each shuffle keeps its own metric objects.
    SQLMetric shuffle = ((SparkPlan) lookup.stage().shuffle()).metrics().apply("dataSize");
    ENTRIES.values().removeIf(entry -> !entry.isHeld());
    if (ENTRIES.containsKey(shuffle)) {
      return true;
    }
    if (ENTRIES.values().stream().mapToLong(Entry::bytes).sum() + lookup.bytesInMemory() > budget) {
      return false;
    }
    ENTRIES.put(shuffle, new Entry(lookup.bytesInMemory(), Executions.currentId(session)));
    return true;
  }
}
