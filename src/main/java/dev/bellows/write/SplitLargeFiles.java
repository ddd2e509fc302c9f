package dev.bellows.write;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.appliedSilently;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Scala;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * Has a task start a new file when the one that it is writing reaches the target size on disk.
 *
 * <pre>
 * Write(rows)  =>  SplitFiles(Write(rows))
 * </pre>
 *
 * Rows, order and tasks are unchanged: it is Spark's {@code maxRecordsPerFile}, with a limit that
 * {@link SizedWriters} finds for each file. It stops because the plan then has that node.
 */
final class SplitLargeFiles extends WriteRewrite {
  static final Reason SPLIT =
      new Reason("a new file is started whenever one reaches spark.bellows.targetFileSize");
  static final Reason USERS_LIMIT =
      new Reason("maxRecordsPerFile or maxConcurrentOutputFileWriters is set");
  static final Reason UNKNOWN_FORMAT =
      new Reason("the format is not Spark's or Hive's own, so its size cannot be measured safely");
  static final Reason UNSAFE_COMMIT =
      new Reason("version 2 of the commit algorithm could keep the extra files of a failed task");

  private static final String COMMIT_ALGORITHM = "mapreduce.fileoutputcommitter.algorithm.version";
  private static final List<String> KNOWN_FORMATS =
      List.of("org.apache.spark.", "org.apache.hadoop.hive.ql.io.");

  SplitLargeFiles() {
    super(RuleName.SplitLargeFiles, SplitFilesExec.class);
  }

  @Override
  Outcome<SparkPlan> arrange(FinalWrite write) {
    if (write.isBelowFloor()) {
      return skipped();
    }
    if (write.layout() == Layout.FIXED) {
      return declined(USERS_LAYOUT, write.subject());
    }
    if (write.option("maxRecordsPerFile").isPresent()
        || write.conf().maxRecordsPerFile() > 0
        || write.conf().maxConcurrentOutputFileWriters() > 0) {
      return declined(USERS_LIMIT, write.subject());
    }
    String format = formatClass(write);
    if (KNOWN_FORMATS.stream().noneMatch(format::startsWith)) {
      return declined(UNKNOWN_FORMAT, write.subject());
    }
    if (commitAlgorithm(write).trim().equals("2")) {
      return declined(UNSAFE_COMMIT, write.subject());
    }
    boolean columnar = format.contains(".parquet.") || format.contains(".orc.");
    Supplier<SparkPlan> split =
        () -> write.commandWith(new SplitFilesExec(write.writer(), write, columnar));
    return write.settings().dryRun()
        ? applied(split, SPLIT, write.subject(), "")
        : appliedSilently(split);
  }

  /** Hive's commands are in an optional module, so their storage is found by its type. */
  private static String formatClass(FinalWrite write) {
    LogicalPlan command = (LogicalPlan) write.command().cmd();
    for (int i = 0; i < command.productArity(); i++) {
      Object argument = command.productElement(i);
      Object storage = argument instanceof CatalogTable table ? table.storage() : argument;
      if (storage instanceof CatalogStorageFormat hive) {
        return Scala.optional(hive.outputFormat()).orElse("");
      }
    }
    return write.files().fileFormat().getClass().getName();
  }

  /** In the order in which Spark lays them over each other, without copying the configuration. */
  private static String commitAlgorithm(FinalWrite write) {
    String ofContext =
        write.session().sparkContext().hadoopConfiguration().get(COMMIT_ALGORITHM, "1");
    return write
        .option(COMMIT_ALGORITHM)
        .orElse(write.conf().getConfString(COMMIT_ALGORITHM, ofContext));
  }
}
