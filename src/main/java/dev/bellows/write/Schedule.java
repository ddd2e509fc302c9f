package dev.bellows.write;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Capacity;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Driver;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.rdd.ParallelCollectionRDD;
import org.apache.spark.rdd.PartitionPruningRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.util.RpcUtils;
import org.apache.spark.util.SizeEstimator;
import org.jspecify.annotations.Nullable;
import scala.Function1;

/**
 * Merges the tasks of one write. Where the right number depends on how large the files come out, a
 * {@link Pilot} writes the first tasks as they are, and the rest are merged by what those wrote.
 */
final class Schedule {
  static final Reason MERGED =
      new Reason("neighbouring tasks are merged, in order, so that they write fewer files");
  static final Reason FINE_AS_THEY_ARE =
      new Reason("fewer tasks would write files that are too large, or take longer");
  static final Reason USERS_SETTINGS =
      new Reason("Spark's settings fix the size of the last shuffle's partitions");
  static final Reason NO_EVIDENCE =
      new Reason("neither the work of each task nor the size of its files can be foreseen");
  static final Reason CARRY_ROWS =
      new Reason("the tasks carry their rows, and merged could exceed spark.rpc.message.maxSize");

  /** Merging is worth its risks if it leaves no more than this share of the tasks. */
  private static final double WORTHWHILE = 2.0 / 3;

  /** Without a pilot this errs low: a file that grows too large is cut, a small one stays small. */
  private static final double ASSUMED_SHRINKING = 0.25;

  private final FinalWrite write;
  private final SparkPlan writer;
  private final MergedRdd rows;
  private int taskCount;
  private @Nullable Plan awaitingPilot;

  /** {@code writer} is the plan that runs, with all that was added to it after the rule. */
  Schedule(FinalWrite write, SparkPlan writer, MergedRdd rows) {
    this.write = write;
    this.writer = writer;
    this.rows = rows;
    this.taskCount = rows.getNumPartitions();
  }

  /** The tasks for Spark to run, of those that it made. */
  RDD<WriterCommitMessage> run(RDD<WriterCommitMessage> tasks) {
    decide(this::beforeAnyTask);
    Plan plan = awaitingPilot;
    if (plan == null) {
      return taskCount == tasks.getNumPartitions()
          ? tasks
          : PartitionPruningRDD.create(tasks, new Below(taskCount));
    }
    try (Pilot pilot = new Pilot(tasks, plan.budget.capacity().cores())) {
      Map<Integer, Long> written = pilot.awaitFirstFiles();
      decide(
          () ->
              pilot.sawHeldResources()
                  ? declined(MergeWriteTasks.HOLDS_RESOURCES, write.subject())
                  : plan.merge(pilot.tasks(), plan.ratioOf(written), "as the first tasks wrote"));
      return pilot.finishWith(taskCount);
    }
  }

  private Outcome<SparkPlan> beforeAnyTask() {
    if (taskCount < 2) {
      return skipped();
    }
    Optional<ShuffleExchangeExec> ownShuffle =
        Trees.nodesOf(ClusterRowsExec.class, writer).findFirst().map(ClusterRowsExec::exchange);
    boolean shuffled = Lineage.readsShuffle(rows);
    if (rows.isBarrier()) {
      return declined(WriteRewrite.USERS_LAYOUT, write.subject());
    }
    if (shuffled && settingsFixPartitions(ownShuffle.isPresent())) {
      return declined(USERS_SETTINGS, write.subject());
    }
    if (Lineage.ofStage(rows).anyMatch(HeldResources::areKnownOf)) {
      return declined(MergeWriteTasks.HOLDS_RESOURCES, write.subject());
    }
    if (carriedBytes() > RpcUtils.maxMessageSizeBytes(rows.context().conf()) / 2) {
      return declined(CARRY_ROWS, write.subject());
    }
    Plan plan = plan(ownShuffle);
    Load load = plan.budget.load();
    // Where all partitions fit one wave, the shuffle cut a value only to keep the cores busy.
    if (plan.leaves(0, 0) || (ownShuffle.isPresent() && plan.count(0, 1) == plan.count(0, 0))) {
      return declined(FINE_AS_THEY_ARE, write.subject());
    }
    boolean keepsSize = ownShuffle.isEmpty() && Load.keepsItsSize(write);
    boolean sizeDecides = plan.count(0, 1) > plan.count(0, 0) && !(keepsSize && plan.leaves(0, 1));
    boolean canPilot =
        !plan.leaves(Pilot.tasksFor(plan.budget.capacity().cores()), 0)
            && (!shuffled || ownShuffle.isPresent() || shufflesRepeat());
    if (canPilot && (sizeDecides || load == Load.UNKNOWN)) {
      return appliedSilently(
          () -> {
            awaitingPilot = plan;
            return write.command();
          });
    }
    return load == Load.UNKNOWN
        ? declined(NO_EVIDENCE, write.subject())
        : plan.merge(0, keepsSize ? 1 : ASSUMED_SHRINKING, "by the size of the input");
  }

  private Plan plan(Optional<ShuffleExchangeExec> ownShuffle) {
    Optional<List<TaskInput>> inputs = TaskInput.allOf(rows.input());
    Load load =
        inputs.isEmpty()
            ? Load.UNKNOWN
            : ownShuffle.isPresent() ? Load.EVEN : Load.of(write.query());
    double sorted = 0;
    if (ownShuffle.isPresent()) {
      sorted = ownShuffle.get().runtimeStatistics().sizeInBytes().toDouble();
    } else if (write.sortsByKeys()) {
      boolean mayGrow =
          load == Load.UNKNOWN
              && !Trees.nodes(write.query())
                  .allMatch(
                      step ->
                          step.children().isEmpty()
                              || step instanceof Project
                              || step instanceof Filter);
      sorted = mayGrow ? Double.POSITIVE_INFINITY : Source.rawBytes(write.query(), write.session());
    }
    return new Plan(
        inputs.orElse(Collections.nCopies(taskCount, TaskInput.ONE_SHARE)),
        new TaskBudget(
            Capacity.of(rows.context()),
            load,
            write.settings().targetFileSize(),
            write.fileCost(),
            sorted));
  }

  /** The rows of {@code parallelize} travel inside their tasks. */
  private long carriedBytes() {
    return Lineage.ofStage(rows)
        .filter(ParallelCollectionRDD.class::isInstance)
        .mapToLong(collection -> SizeEstimator.estimate(collection.partitions()))
        .sum();
  }

  private boolean settingsFixPartitions(boolean ownShuffle) {
    SQLConf conf = write.conf();
    return conf.contains(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES().key())
        || !(ownShuffle
            || (conf.adaptiveExecutionEnabled() && conf.coalesceShufflePartitionsEnabled()));
  }

  /** Spark rolls back a job whose shuffle came out differently, but not the pilot before it. */
  private boolean shufflesRepeat() {
    LogicalPlan query = write.wholeQuery();
    return Retries.readsPlainSources(query)
        && Retries.giveSameRows(query)
        && !Retries.mayShuffleByFloatingSum(query)
        && !UserChecks.anywhereIn(query);
  }

  /** Through the driver, for its report and so that a failure here leaves the tasks as they are. */
  private void decide(Supplier<Outcome<SparkPlan>> step) {
    Rewrite<SparkPlan, SparkPlan> rule =
        new Rewrite<>(RuleName.MergeWriteTasks, SparkPlan.class) {
          @Override
          protected Outcome<SparkPlan> rewrite(SparkPlan command, Context<SparkPlan> context) {
            return step.get();
          }

          @Override
          protected boolean rootOnly() {
            return true;
          }
        };
    new Driver<>(write.session(), rule).apply(write.command());
  }

  private record Below(int count) implements Function1<Object, Object>, Serializable {
    @Override
    public Object apply(Object index) {
      return (Integer) index < count;
    }
  }

  /** Each method leaves the {@code first} tasks, and takes the bytes written for each byte read. */
  private final class Plan {
    private final List<TaskInput> inputs;
    private final TaskBudget budget;

    Plan(List<TaskInput> inputs, TaskBudget budget) {
      this.inputs = inputs;
      this.budget = budget;
    }

    double ratioOf(Map<Integer, Long> bytesByTask) {
      double read =
          bytesByTask.keySet().stream().mapToDouble(task -> inputs.get(task).bytes()).sum();
      return read == 0
          ? 1
          : bytesByTask.values().stream().mapToDouble(Long::doubleValue).sum() / read;
    }

    int count(int first, double ratio) {
      return first + budget.count(work(first), output(first, ratio));
    }

    boolean leaves(int first, double ratio) {
      return first >= inputs.size() || count(first, ratio) > WORTHWHILE * inputs.size();
    }

    Outcome<SparkPlan> merge(int first, double ratio, String basis) {
      List<Integer> runs = budget.runs(work(first), output(first, ratio));
      if (leaves(first, ratio) || budget.wouldTakeLonger(work(first), runs)) {
        return declined(FINE_AS_THEY_ARE, write.subject());
      }
      int count = first + runs.size();
      return applied(
          () -> {
            if (budget.load() == Load.UNKNOWN) {
              rows.copyInputForEachPartition();
            }
            rows.merge(first, runs);
            taskCount = count;
            return write.command();
          },
          MERGED,
          write.subject(),
          String.format(
              Locale.ROOT, "%,d tasks become %,d, sized %s", inputs.size(), count, basis));
    }

    private List<Double> work(int first) {
      return inputs.stream().skip(first).map(task -> 1 + task.work(budget.fileCost())).toList();
    }

    private double output(int first, double ratio) {
      return ratio * inputs.stream().skip(first).mapToDouble(TaskInput::bytes).sum();
    }
  }
}
