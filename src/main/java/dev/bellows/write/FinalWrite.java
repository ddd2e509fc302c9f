package dev.bellows.write;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.FileContent;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Settings;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap$;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.WriteFiles;
import org.apache.spark.sql.execution.datasources.WriteFilesExec;
import org.apache.spark.sql.execution.datasources.text.TextFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.TimestampType;
import scala.Option;

/**
 * A write to files, as it stands when only its last stage is left to run.
 *
 * <pre>
 * command(files(sort by the keys, if there are any(rows)))
 * </pre>
 */
record FinalWrite(
    DataWritingCommandExec command, WriteFilesExec files, Layout layout, SparkSession session) {
  /** A local file is this many times cheaper to create than one in HDFS or an object store. */
  private static final int LOCAL_DISCOUNT = 8;

  /** To keep cores busy, files may fall to this fraction of the target. */
  static final int SMALLEST_FRACTION = 8;

  static Optional<FinalWrite> of(
      DataWritingCommandExec command, LogicalPlan asWritten, SparkSession session) {
    return Trees.nodesOf(WriteFilesExec.class, command.child())
        .findFirst()
        .or(() -> forHiveDirectory(command))
        .map(
            files ->
                new FinalWrite(
                    command,
                    files,
                    files.bucketSpec().isDefined() ? Layout.FIXED : Layout.of(asWritten),
                    session));
  }

  /** Spark plans no such step for this command, but runs one. It takes the format from there. */
  private static Optional<WriteFilesExec> forHiveDirectory(DataWritingCommandExec command) {
    return command.cmd().getClass().getSimpleName().equals("InsertIntoHiveDirCommand")
        ? Optional.of(
            new WriteFilesExec(
                command.child(),
                new TextFileFormat(),
                Scala.seq(List.of()),
                Option.empty(),
                scala.collection.immutable.Map$.MODULE$.empty(),
                scala.collection.immutable.Map$.MODULE$.empty()))
        : Optional.empty();
  }

  Settings settings() {
    return Settings.of(session);
  }

  SQLConf conf() {
    return session.sessionState().conf();
  }

  /** The partition columns whose values come from the rows. */
  List<Attribute> keys() {
    List<String> fixed =
        Scala.stream(files.staticPartitions().keys()).map(FileContent::folded).toList();
    return Scala.stream(files.partitionColumns())
        .filter(column -> !fixed.contains(FileContent.folded(column.name())))
        .toList();
  }

  /**
   * A task that comes to a folder twice fails, or overwrites its first file there. Its sort mixes
   * 0.0 and -0.0, and two timestamps name one folder when the clocks go back.
   */
  boolean keysMatchFolders() {
    String zone = option("timeZone").orElse(conf().sessionLocalTimeZone());
    return keys().stream()
        .map(Attribute::dataType)
        .allMatch(
            type ->
                SafeExpressions.equalMeansIdentical(type)
                    && (!(type instanceof TimestampType)
                        || DateTimeUtils.getZoneId(zone).getRules().isFixedOffset()));
  }

  String subject() {
    return keys().isEmpty() ? "write" : "write partitioned by " + Expressions.columnNames(keys());
  }

  /** Whether Spark, or a native engine for it, sorts each task's rows by the keys. */
  boolean sortsByKeys() {
    return !keys().isEmpty() && files.child().nodeName().endsWith("Sort");
  }

  SparkPlan rows() {
    return sortsByKeys() ? files.child().children().head() : files.child();
  }

  /** The logical plan of {@link #rows}, in which each stage that has run is a leaf. */
  LogicalPlan query() {
    LogicalPlan query = command.cmd().query();
    LogicalPlan sorted = query instanceof WriteFiles step ? step.child() : query;
    return !keys().isEmpty() && sorted instanceof Sort sort ? sort.child() : sorted;
  }

  /** The same with the operators of those stages. */
  LogicalPlan wholeQuery() {
    return withoutStages(query());
  }

  boolean isBelowFloor() {
    return Inputs.bytes(query()).orElse(Long.MAX_VALUE) < settings().minBytes();
  }

  /** Whether the save mode will skip or refuse the write. */
  boolean mayNotRun() {
    if (!(command.cmd() instanceof InsertIntoHadoopFsRelationCommand insert)
        || insert.mode() == SaveMode.Append
        || insert.mode() == SaveMode.Overwrite) {
      return false;
    }
    Path path = insert.outputPath();
    try {
      return path.getFileSystem(session.sessionState().newHadoopConfWithOptions(insert.options()))
          .exists(path);
    } catch (IOException reportedByTheWrite) {
      return true;
    }
  }

  /** The step that writes, with what earlier rules put on top of it. */
  SparkPlan writer() {
    return command.child() instanceof WriteNode ? command.child() : files;
  }

  SparkPlan writerOf(SparkPlan sortedRows) {
    return files.withNewChildren(Scala.seqOf(sortedRows));
  }

  SparkPlan commandWith(SparkPlan writer) {
    return command.withNewChildren(Scala.seqOf(writer));
  }

  Optional<String> option(String name) {
    return Scala.optional(CaseInsensitiveMap$.MODULE$.apply(files.options()).get(name));
  }

  /** Spark's own figure for what one more file costs, as the bytes that take as long to handle. */
  long fileCost() {
    URI output =
        command.cmd() instanceof InsertIntoHadoopFsRelationCommand insert
            ? insert.outputPath().toUri()
            : FileSystem.getDefaultUri(session.sparkContext().hadoopConfiguration());
    int discount = "file".equals(output.getScheme()) ? LOCAL_DISCOUNT : 1;
    return Math.max(1, conf().filesOpenCostInBytes() / discount);
  }

  /** Plans print their arguments. */
  @Override
  public String toString() {
    return subject();
  }

  private static LogicalPlan withoutStages(LogicalPlan plan) {
    return plan instanceof LogicalQueryStage stage
        ? withoutStages(stage.logicalPlan())
        : plan.mapChildren(FinalWrite::withoutStages);
  }
}
