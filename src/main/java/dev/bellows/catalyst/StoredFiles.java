package dev.bellows.catalyst;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.CatalogFileIndex;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.PartitioningAwareFileIndex;

/** Finds the files that a scan will read, without running a job. */
public final class StoredFiles {
  /** A catalog table's size is scaled up from this many of its partitions. */
  private static final int SAMPLED_PARTITIONS = 8;

  private StoredFiles() {}

  /** For a table whose files Spark has listed, or a filter on one, after partition pruning. */
  public static Optional<List<FileStatus>> of(LogicalPlan scan) {
    List<Expression> pruning =
        scan instanceof Filter filter
            ? Expressions.conjuncts(filter.condition()).stream()
                .filter(conjunct -> prunes(conjunct, filter.child()))
                .toList()
            : List.of();
    return relationOf(scan)
        .map(
            table ->
                Scala.stream(table.location().listFiles(Scala.seq(pruning), Scala.seq(List.of())))
                    .flatMap(partition -> Scala.stream(partition.files()))
                    .map(FileStatusWithMetadata::fileStatus)
                    .toList());
  }

  /**
   * Whether two plans read the same files. To Spark, two listings of one folder are the same table,
   * even if it changed between them.
   */
  public static boolean areSame(LogicalPlan first, LogicalPlan second) {
    List<LogicalPlan> these = tablesOf(first);
    List<LogicalPlan> those = tablesOf(second);
    return these.size() == those.size()
        && IntStream.range(0, these.size()).allMatch(i -> listSame(these.get(i), those.get(i)));
  }

  private static List<LogicalPlan> tablesOf(LogicalPlan plan) {
    return Trees.leaves(plan).filter(leaf -> relationOf(leaf).isPresent()).toList();
  }

  private static boolean listSame(LogicalPlan first, LogicalPlan second) {
    return relationOf(first).orElseThrow().location() == relationOf(second).orElseThrow().location()
        || timesOf(first).equals(timesOf(second));
  }

  private static Map<Path, List<Long>> timesOf(LogicalPlan table) {
    return of(table).orElseThrow().stream()
        .collect(
            groupingBy(FileStatus::getPath, mapping(FileStatus::getModificationTime, toList())));
  }

  /** Other indexes, such as Delta's, may run a job to list their files. */
  public static Optional<HadoopFsRelation> relationOf(LogicalPlan scan) {
    return Inputs.files(scan instanceof Filter filter ? filter.child() : scan)
        .filter(table -> table.location() instanceof PartitioningAwareFileIndex);
  }

  public static boolean prunes(Expression conjunct, LogicalPlan table) {
    List<String> partitionColumns =
        relationOf(table).stream()
            .flatMap(files -> Arrays.stream(files.partitionSchema().fieldNames()))
            .toList();
    return !partitionColumns.isEmpty()
        && SafeExpressions.neverFails(conjunct)
        && Trees.nodesOf(Attribute.class, conjunct)
            .allMatch(column -> partitionColumns.contains(column.name()));
  }

  public static long bytes(List<FileStatus> files) {
    return files.stream().mapToLong(FileStatus::getLen).sum();
  }

  /** The partitions that the catalog keeps for a table; none for any other source. */
  public static List<CatalogTablePartition> partitionsInCatalog(
      LogicalPlan leaf, SparkSession session) {
    if (leaf instanceof HiveTableRelation hive && hive.prunedPartitions().isDefined()) {
      return Scala.list(hive.prunedPartitions().get());
    }
    return partitionedTable(leaf)
        .map(
            table ->
                Scala.<CatalogTablePartition>list(
                    session
                        .sessionState()
                        .catalog()
                        .listPartitions(table.identifier(), scala.Option.empty())))
        .orElse(List.of());
  }

  public static Optional<CatalogTable> partitionedTable(LogicalPlan leaf) {
    if (leaf instanceof HiveTableRelation hive && hive.isPartitioned()) {
      return Optional.of(hive.tableMeta());
    }
    return Inputs.files(leaf)
        .map(HadoopFsRelation::location)
        .filter(CatalogFileIndex.class::isInstance)
        .map(index -> ((CatalogFileIndex) index).table());
  }

  public static double sampledBytes(List<CatalogTablePartition> partitions, SparkSession session) {
    if (partitions.isEmpty()) {
      return 0;
    }
    Configuration conf = session.sessionState().newHadoopConf();
    return evenSample(partitions, SAMPLED_PARTITIONS).stream()
            .mapToLong(partition -> bytes(filesIn(partition, conf)))
            .average()
            .orElse(0)
        * partitions.size();
  }

  /** At most {@code size} items, at even steps from the first to the last. */
  public static <T> List<T> evenSample(List<T> items, int size) {
    return items.size() <= size
        ? items
        : IntStream.range(0, size)
            .mapToObj(i -> items.get(i * (items.size() - 1) / (size - 1)))
            .toList();
  }

  public static List<FileStatus> filesIn(CatalogTablePartition partition, Configuration conf) {
    Path folder = new Path(partition.location());
    try {
      return List.of(folder.getFileSystem(conf).listStatus(folder));
    } catch (IOException unreadable) {
      // The scan skips a missing folder, and reports any other fault itself.
      return List.of();
    }
  }
}
