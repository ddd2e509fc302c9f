package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Executions;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.metric.SQLMetric;

/** The memory that broadcasts take in this driver, over all its sessions' running queries. */
final class BroadcastLedger {
  private record Entry(long bytes, Optional<Long> executionId) {
    /** Outside an execution, as for {@code rdd}, a broadcast counts until its plan is collected. */
    boolean isHeld() {
      return executionId.map(id -> Executions.running(id).isPresent()).orElse(true);
    }
  }

  private static final Map<SQLMetric, Entry> ENTRIES = new WeakHashMap<>();

  private BroadcastLedger() {}

  /** Books the side's memory, unless that would bring the total over {@code budget}. */
  static synchronized boolean reserve(MeasuredSide side, long budget, SparkSession session) {
    SQLMetric shuffle = sizeOf((SparkPlan) side.stage().shuffle());
    ENTRIES.values().removeIf(entry -> !entry.isHeld());
    if (ENTRIES.containsKey(shuffle)) {
      return true;
    }
    if (ENTRIES.values().stream().mapToLong(Entry::bytes).sum() + side.bytesInMemory() > budget) {
      return false;
    }
    ENTRIES.put(shuffle, new Entry(side.bytesInMemory(), Executions.currentId(session)));
    return true;
  }

  private static synchronized void book(BroadcastQueryStageExec stage, SparkSession session) {
    boolean reserved =
        Trees.nodesOf(ShuffleQueryStageExec.class, (SparkPlan) stage.broadcast())
            .anyMatch(source -> ENTRIES.containsKey(sizeOf((SparkPlan) source.shuffle())));
    Optional<Long> execution = Executions.currentId(session);
    if (!reserved && execution.isPresent()) {
      SQLMetric size = sizeOf((SparkPlan) stage.broadcast());
      ENTRIES.put(size, new Entry(size.value(), execution));
    }
  }

  /** Stages are copied and reused, but each exchange keeps its own metric objects. */
  private static SQLMetric sizeOf(SparkPlan exchange) {
    return exchange.metrics().apply("dataSize");
  }

  /** Books the broadcasts that Spark or a hint chose, as the stage that reads them starts. */
  static final class BookOthers extends Rewrite<SparkPlan, BroadcastQueryStageExec> {
    BookOthers() {
      super(RuleName.BroadcastMeasuredLookup, BroadcastQueryStageExec.class);
    }

    @Override
    protected Outcome<SparkPlan> rewrite(
        BroadcastQueryStageExec stage, Context<SparkPlan> context) {
      book(stage, context.session());
      return skipped();
    }
  }
}
