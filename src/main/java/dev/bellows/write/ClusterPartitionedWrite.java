package dev.bellows.write;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Capacity;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Empty2Null;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.SortOrder$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;

/**
 * Gathers the rows of each directory partition before they are written, if they are scattered.
 *
 * <pre>
 * Write(Sort(k, rows))  =>  Write(Sort(k, ClusterRows(Exchange(k, rows))))
 * </pre>
 *
 * Without it every task writes a file for every value that it meets. Rows are unchanged, and their
 * order was not asked for. It stops because the plan then has that node.
 */
final class ClusterPartitionedWrite extends WriteRewrite {
  static final Reason CLUSTERED =
      new Reason("rows are gathered by partition value, so a small partition is one file");
  static final Reason OPAQUE =
      new Reason("the input is a cache, an RDD or an outside source, whose order cannot be seen");
  static final Reason NOT_REPEATABLE =
      new Reason("a retried task could produce other rows, which a shuffle would lose or repeat");
  static final Reason INEXACT_KEYS =
      new Reason("a partition column has a type whose values and folders do not match one to one");
  static final Reason NO_SAMPLE =
      new Reason("the partition values cannot be seen without running much of the query twice");
  static final Reason NOT_SCATTERED = new Reason("the rows are already grouped by partition value");
  static final Reason FILES_ARE_FINE =
      new Reason("the files are large enough that a shuffle would cost more than it saves");
  static final Reason MAY_NOT_RUN =
      new Reason("the output exists, and the save mode then runs no query");
  static final Reason NO_ROOM = new Reason("the executors' disks may not hold the shuffle");

  /** So that few values share a reducer with a frequent one, and are cut into files with it. */
  private static final int REDUCERS_PER_VALUE = 16;

  /** Above this Spark reports only the average size of a map's blocks. */
  private static final int MAX_REDUCERS = 2000;

  ClusterPartitionedWrite() {
    super(RuleName.ClusterPartitionedWrite, ClusterRowsExec.class);
  }

  @Override
  Outcome<SparkPlan> arrange(FinalWrite write) {
    if (write.keys().isEmpty()) {
      return skipped();
    }
    if (write.layout() != Layout.FREE) {
      return declined(USERS_LAYOUT, write.subject());
    }
    if (write.isBelowFloor()) {
      return declined(Reason.BELOW_FLOOR, write.subject());
    }
    LogicalPlan query = write.wholeQuery();
    LogicalPlan keysOnly = KeyRows.keysOnly(query, write.keys());
    boolean staged =
        Trees.nodes(write.rows())
            .anyMatch(step -> KeyRows.readsShuffle(step) || step instanceof ShuffleExchangeLike);
    Optional<Reason> objection = objection(write, query, keysOnly, staged);
    if (objection.isPresent()) {
      return declined(objection.get(), write.subject());
    }
    KnownKeys known = staged ? KnownKeys.NONE : KnownKeys.of(query, write.keys());
    if (known.showsGroups() || isShuffledByKeys(write)) {
      return declined(NOT_SCATTERED, write.subject());
    }
    if (write.mayNotRun()) {
      return declined(MAY_NOT_RUN, write.subject());
    }
    return (staged
            ? KeyRows.fromShuffle(write.rows(), write.keys())
            : KeyRows.fromSources(keysOnly, write.session()))
        .map(keys -> weigh(write, keys, staged ? write.query() : query, known))
        .orElseGet(() -> declined(NO_SAMPLE, write.subject()));
  }

  /**
   * Columns other than the keys may be random or come from a UDF: they are computed once, before
   * the shuffle, and a retried task sends each row where it went before.
   */
  private static Optional<Reason> objection(
      FinalWrite write, LogicalPlan query, LogicalPlan keysOnly, boolean staged) {
    if (!Retries.readsPlainSources(query)) {
      return Optional.of(OPAQUE);
    }
    double stored =
        Source.allOf(query).stream().mapToDouble(scan -> scan.storedBytes(write.session())).sum();
    if (stored < write.settings().minBytes()) {
      return Optional.of(Reason.BELOW_FLOOR);
    }
    if (!write.keysMatchFolders()) {
      return Optional.of(INEXACT_KEYS);
    }
    if (Trees.nodes(query).anyMatch(operator -> mayDifferOnRetry(operator, staged))) {
      return Optional.of(NOT_REPEATABLE);
    }
    // The sample would run them twice, and a UDF may not be as deterministic as it claims.
    // A FAILFAST reader is no obstacle: it has no side effect, and the write reads every row.
    if (Trees.nodes(keysOnly, operator -> !operator.children().isEmpty())
        .anyMatch(UserChecks::inOperator)) {
      return Optional.of(Reason.USER_CHECK);
    }
    return Retries.giveSameRows(keysOnly) && !Retries.sumsFloatingPoint(keysOnly)
        ? Optional.empty()
        : Optional.of(NOT_REPEATABLE);
  }

  /**
   * Spark's own random values are seeded for each task, unlike those of the user's code. After a
   * shuffle they also depend on the order of arrival, as row numbers do.
   */
  private static boolean mayDifferOnRetry(LogicalPlan operator, boolean staged) {
    return (RowPlacement.matters(operator) && (staged || UserChecks.inOperator(operator)))
        || (operator instanceof Window && staged);
  }

  private static boolean isShuffledByKeys(FinalWrite write) {
    List<Expression> keys =
        Keys.tracedThrough(write.rows(), write.keys()).stream()
            .flatMap(traced -> traced.values().stream())
            .map(key -> (key instanceof Empty2Null ? key.children().head() : key).canonicalized())
            .toList();
    return Trees.nodes(write.rows())
        .filter(KeyRows::readsShuffle)
        .anyMatch(
            shuffle ->
                shuffle.outputPartitioning() instanceof Expression hash
                    && hash.children().forall(column -> keys.contains(column.canonicalized())));
  }

  private static Outcome<SparkPlan> weigh(
      FinalWrite write, RDD<InternalRow> keys, LogicalPlan input, KnownKeys known) {
    int tasks = keys.getNumPartitions();
    if (tasks < KeySample.MIN_TASKS) {
      return declined(NOT_SCATTERED, write.subject());
    }
    double read = Source.rawBytes(input, write.session());
    if (read / known.surplusFiles(tasks) > write.fileCost()) {
      return declined(FILES_ARE_FINE, write.subject());
    }
    Capacity capacity = Capacity.of(write.session().sparkContext());
    int branches =
        1 + Trees.nodesOf(Union.class, input).mapToInt(all -> all.children().size() - 1).sum();
    KeySample sample = KeySample.take(keys, branches, capacity.cores());
    // The sample may have missed a branch of a union that filters less.
    double shuffled = read * (branches > 1 ? Math.max(1, sample.growth()) : sample.growth());
    String evidence =
        String.format(
            Locale.ROOT,
            "%,d tasks meet about %,.0f values each, in %s of rows",
            tasks,
            sample.valuesPerTask(),
            Bytes.text((long) shuffled));
    if (!sample.isScattered()) {
      return declined(NOT_SCATTERED, write.subject(), evidence);
    }
    if (shuffled / sample.surplusFiles() > write.fileCost()) {
      return declined(FILES_ARE_FINE, write.subject(), evidence);
    }
    // The rows are counted uncompressed, which leaves room for the sorts to spill.
    if (shuffled / capacity.hosts() > sample.leastFreeDisk()) {
      return declined(NO_ROOM, write.subject(), evidence);
    }
    int reducers = reducers(write, sample, shuffled, capacity);
    return applied(() -> clustered(write, reducers), CLUSTERED, write.subject(), evidence);
  }

  /** More reducers make a slower shuffle, and matter only if one of them will be cut. */
  private static int reducers(
      FinalWrite write, KeySample sample, double shuffled, Capacity capacity) {
    int usual = write.conf().numShufflePartitions();
    double largest = Math.max(sample.largestShare(), 1.0 / usual);
    boolean willBeCut =
        largest > 0.5 / capacity.mostCores()
            || largest * shuffled > write.settings().targetFileSize();
    return willBeCut
        ? (int) Math.max(usual, Math.min(MAX_REDUCERS, REDUCERS_PER_VALUE * sample.values()))
        : usual;
  }

  private static SparkPlan clustered(FinalWrite write, int reducers) {
    List<SortOrder> byKeys =
        write.keys().stream()
            .map(key -> SortOrder$.MODULE$.apply(key, Ascending$.MODULE$, Scala.seq(List.of())))
            .toList();
    SparkPlan rows =
        new ClusterRowsExec(write.rows(), Scala.<Expression>seq(write.keys()), reducers);
    return write.commandWith(write.writerOf(new SortExec(Scala.seq(byKeys), false, rows, 0)));
  }
}
