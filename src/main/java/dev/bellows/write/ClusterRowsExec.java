package dev.bellows.write;

import dev.bellows.catalyst.Capacity;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SparkLine;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Settings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.MapOutputStatistics;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.CoalescedPartitionSpec;
import org.apache.spark.sql.execution.PartialReducerPartitionSpec;
import org.apache.spark.sql.execution.ShufflePartitionSpec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.ShufflePartitionsUtil$;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Shuffles rows by their partition values, and reads the result in tasks of like size. Small values
 * share a task, and a large one is cut by the map tasks that its rows came from.
 *
 * <p>The shuffle runs when the writer asks for its rows, and so after the save mode was checked.
 */
public final class ClusterRowsExec extends WriteNode {
  private static final long serialVersionUID = 1;

  /** Shuffled bytes usually shrink on disk, so a value up to this many targets stays whole. */
  private static final int TARGETS_KEPT_WHOLE = 2;

  private static final String FAIL_ON_MISMATCH =
      "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch";

  private final Seq<Expression> keys;
  private final int reducers;

  public ClusterRowsExec(SparkPlan child, Seq<Expression> keys, int reducers) {
    super(child);
    this.keys = keys;
    this.reducers = reducers;
  }

  ShuffleExchangeExec exchange() {
    return (ShuffleExchangeExec) child;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    ShuffleExchangeExec exchange = exchange();
    if (exchange.inputRDD().getNumPartitions() == 0) {
      return exchange.execute();
    }
    MapOutputStatistics sizes =
        new RunningJob<>(sparkContext().submitMapStage(dependencyOf(exchange))).await();
    return exchange.getShuffleRDD(tasks(sizes).toArray(ShufflePartitionSpec[]::new));
  }

  /**
   * Spark 4 fails a write when a retried map task's rows differ in any column, which they may here
   * as on stock Spark. Each row still goes to the same task, and so is written once.
   */
  private ShuffleDependency<Object, InternalRow, InternalRow> dependencyOf(
      ShuffleExchangeExec exchange) {
    SQLConf conf = conf().clone();
    if (!conf.contains(FAIL_ON_MISMATCH)) {
      conf.setConfString(FAIL_ON_MISMATCH, "false");
    }
    return SQLConf.withExistingConf(conf, exchange::shuffleDependency);
  }

  private List<ShufflePartitionSpec> tasks(MapOutputStatistics statistics) {
    long[] sizes = statistics.bytesByPartitionId();
    long target =
        conf().contains(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES().key())
            ? (Long) conf().getConf(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES())
            : Settings.of(conf()).targetFileSize();
    long perCore = Arrays.stream(sizes).sum() / Capacity.of(sparkContext()).cores();
    long share = Math.max(1, Math.max(perCore, target / FinalWrite.SMALLEST_FRACTION));
    long piece = Math.min(share, target);
    double largestWhole = Math.min((double) share, (double) TARGETS_KEPT_WHOLE * target);

    List<ShufflePartitionSpec> tasks = new ArrayList<>();
    int start = 0;
    long bytes = 0;
    for (int reducer = 0; reducer < sizes.length; reducer++) {
      List<PartialReducerPartitionSpec> pieces =
          sizes[reducer] > largestWhole ? cut(statistics.shuffleId(), reducer, piece) : List.of();
      if (pieces.isEmpty()) {
        bytes += sizes[reducer];
      }
      // Whole values cost no more files for being spread over all cores.
      if (!pieces.isEmpty() || bytes >= Math.min(perCore, target) || reducer == sizes.length - 1) {
        int end = pieces.isEmpty() ? reducer + 1 : reducer;
        if (bytes > 0) {
          tasks.add(new CoalescedPartitionSpec(start, end, Option.apply(bytes)));
        }
        tasks.addAll(pieces);
        start = reducer + 1;
        bytes = 0;
      }
    }
    return tasks;
  }

  /** Empty if the reducer's rows cannot be cut, as when they all came from one map task. */
  private static List<PartialReducerPartitionSpec> cut(int shuffle, int reducer, long bytes) {
    ShufflePartitionsUtil$ spark = ShufflePartitionsUtil$.MODULE$;
    var pieces =
        spark.createSkewPartitionSpecs(shuffle, reducer, bytes, spark.SMALL_PARTITION_FACTOR());
    return pieces.isDefined() ? Scala.list(pieces.get()) : List.of();
  }

  @Override
  protected List<Object> arguments() {
    return List.of(child, keys, reducers);
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> inputs) {
    return new ClusterRowsExec(inputs.get(0), keys, reducers);
  }

  /** Puts Spark's own exchange under each such node. */
  static final class AddShuffle extends Rule<SparkPlan> {
    private final SparkSession session;

    AddShuffle(SparkSession session) {
      this.session = session;
    }

    @Override
    public SparkPlan apply(SparkPlan plan) {
      return Trees.nodes(plan).anyMatch(ClusterRowsExec.class::isInstance)
          ? plan.transformUp(Scala.everywhere(this::withShuffle))
          : plan;
    }

    private SparkPlan withShuffle(SparkPlan node) {
      if (!(node instanceof ClusterRowsExec cluster)
          || cluster.child instanceof ShuffleExchangeExec) {
        return node;
      }
      // The planner knows this line's constructor.
      LogicalPlan rebalance =
          new RebalancePartitions(
              cluster.keys,
              SparkLine.localRelation(Scala.list(cluster.output()), List.of()),
              Option.apply(cluster.reducers),
              Option.empty());
      SparkPlan exchange = session.sessionState().planner().plan(rebalance).next();
      return cluster.withInputs(List.of(exchange.withNewChildren(Scala.seqOf(cluster.child))));
    }
  }
}
