package dev.bellows.write;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Executions;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Tag;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/**
 * Gathers the rows of each directory partition before they are written, if they are scattered.
 *
 * <pre>
 * Write(partitionBy k, query)  =>  Write(partitionBy k, Rebalance(k, query))
 * </pre>
 *
 * Without it every task writes a file for every value that it meets. Rows are unchanged, and their
 * order was not asked for. Adaptive execution merges small partitions into one task and splits a
 * large one over several. It stops because the shuffle is tagged.
 */
public final class ClusterPartitionedWrite
    extends Rewrite<LogicalPlan, InsertIntoHadoopFsRelationCommand> {
  static final Reason CLUSTERED =
      new Reason("rows are gathered by partition value, so a small partition is one file");
  static final Reason MAY_NOT_RUN =
      new Reason("the output exists, and the save mode then runs no query");
  static final Reason NOT_RUNNING = new Reason("this is decided from a sample when the write runs");
  static final Reason NOT_SCATTERED = new Reason("the rows are already grouped by partition value");
  static final Reason FILES_ARE_FINE =
      new Reason("the files are large enough that a shuffle would cost more than it saves");
  static final Reason CANNOT_SPLIT =
      new Reason("optimizeSkewsInRebalancePartitions is off, so one task would get a whole value");

  private static final Tag<Boolean> OURS = new Tag<>("clustersWrite");

  /** A local file is this many times cheaper to create than one in HDFS or an object store. */
  private static final int LOCAL_DISCOUNT = 8;

  /** A hot partition is split to keep cores busy, but not below this fraction of the target. */
  private static final int SMALLEST_FRACTION = 8;

  public ClusterPartitionedWrite() {
    super(RuleName.ClusterPartitionedWrite, InsertIntoHadoopFsRelationCommand.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(
      InsertIntoHadoopFsRelationCommand write, Context<LogicalPlan> context) {
    LogicalPlan query = write.query();
    List<Attribute> keys =
        Scala.stream(write.partitionColumns()).skip(write.staticPartitions().size()).toList();
    if (keys.isEmpty() || OURS.of(query).isPresent()) {
      return skipped();
    }
    String subject = "write partitioned by " + Expressions.columnNames(keys);
    WriteInput input = WriteInput.of(query, keys);
    Optional<Reason> objection = input.objection().or(() -> objection(write, context));
    if (objection.isPresent()) {
      return declined(objection.get(), subject);
    }
    List<SourceSize> sources = input.sources().stream().map(SourceSize::new).toList();
    long stored = sources.stream().mapToLong(SourceSize::storedBytes).sum();
    if (stored < context.settings().minBytes()) {
      return declined(Reason.BELOW_FLOOR, subject);
    }
    KeySample sample = KeySample.take(input, context.session());
    String evidence =
        String.format(
            Locale.ROOT,
            "%,d tasks read %s and meet about %,.0f values each",
            sample.tasks(),
            Bytes.text(stored),
            sample.valuesPerTask());
    if (!sample.isScattered()) {
      return declined(NOT_SCATTERED, subject, evidence);
    }
    double shuffled = rowsWritten(sources, sample, context) * SourceSize.rowBytes(query);
    if (shuffled / sample.surplusFiles() > costOfFileInBytes(write.outputPath(), context.conf())) {
      return declined(FILES_ARE_FINE, subject, evidence);
    }
    Option<Object> taskSize = bytesPerTask(Math.min(stored, (long) shuffled), context);
    RebalancePartitions shuffle =
        new RebalancePartitions(Scala.<Expression>seq(keys), query, Option.empty(), taskSize);
    return applied(
        () -> write.withNewChildren(Scala.seqOf(OURS.set(shuffle, true))),
        CLUSTERED,
        subject,
        evidence);
  }

  private static Optional<Reason> objection(
      InsertIntoHadoopFsRelationCommand write, Context<LogicalPlan> context) {
    if (!context.conf().adaptiveExecutionEnabled()) {
      return Optional.of(Reason.ADAPTIVE_OFF);
    }
    if (!(Boolean)
        context.conf().getConf(SQLConf.ADAPTIVE_OPTIMIZE_SKEWS_IN_REBALANCE_PARTITIONS_ENABLED())) {
      return Optional.of(CANNOT_SPLIT);
    }
    if (!Executions.isPlanningToRun(context.session())) {
      return Optional.of(NOT_RUNNING);
    }
    if (write.bucketSpec().isDefined() || layoutWasAskedFor(context)) {
      return Optional.of(WriteInput.USERS_LAYOUT);
    }
    return mayNotRun(write, context) ? Optional.of(MAY_NOT_RUN) : Optional.empty();
  }

  /** The optimizer has by now removed a sort that the rows already obey, and the like. */
  private static boolean layoutWasAskedFor(Context<LogicalPlan> context) {
    return Executions.currentId(context.session())
        .flatMap(Executions::running)
        .filter(execution -> WriteInput.setsLayout(execution.analyzed()))
        .isPresent();
  }

  private static double rowsWritten(
      List<SourceSize> sources, KeySample sample, Context<LogicalPlan> context) {
    // The sample may have missed a branch of a union that filters less.
    double growth = sources.size() > 1 ? Math.max(1, sample.growth()) : sample.growth();
    return growth * sources.stream().mapToDouble(source -> source.rows(context.session())).sum();
  }

  /** Spark runs a shuffle before the command looks at its save mode. */
  private static boolean mayNotRun(
      InsertIntoHadoopFsRelationCommand write, Context<LogicalPlan> context) {
    if (write.ifPartitionNotExists()) {
      return true;
    }
    if (write.mode() == SaveMode.Append || write.mode() == SaveMode.Overwrite) {
      return false;
    }
    Path path = write.outputPath();
    try {
      return path.getFileSystem(
              context.session().sessionState().newHadoopConfWithOptions(write.options()))
          .exists(path);
    } catch (IOException reportedByTheWrite) {
      return true;
    }
  }

  /** Spark's own figure for what one more file costs. */
  private static long costOfFileInBytes(Path output, SQLConf conf) {
    boolean local = "file".equals(output.toUri().getScheme());
    return conf.filesOpenCostInBytes() / (local ? LOCAL_DISCOUNT : 1);
  }

  private static Option<Object> bytesPerTask(long inputBytes, Context<LogicalPlan> context) {
    if (context.conf().contains(SQLConf.ADVISORY_PARTITION_SIZE_IN_BYTES().key())) {
      return Option.empty();
    }
    long target = context.settings().targetFileSize();
    long perCore = inputBytes / context.session().sparkContext().defaultParallelism();
    return Option.apply(
        Math.max(1, Math.min(target, Math.max(perCore, target / SMALLEST_FRACTION))));
  }
}
