package dev.bellows.write;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.FileContent;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.StoredFiles;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.types.DataTypes;

/** A leaf of a query, with the filter that stands directly on it. */
record Source(LogicalPlan scan) {
  /** Assumed for compressed data that does not say how many rows it has. */
  private static final int COMPRESSION = 5;

  static Optional<Source> at(LogicalPlan operator) {
    Source source = new Source(operator);
    return source.leaf().children().isEmpty() ? Optional.of(source) : Optional.empty();
  }

  static List<Source> allOf(LogicalPlan plan) {
    return at(plan)
        .map(List::of)
        .orElseGet(
            () -> Scala.stream(plan.children()).flatMap(child -> allOf(child).stream()).toList());
  }

  /** About what the query's rows take in memory, if it makes one of each row that it reads. */
  static double rawBytes(LogicalPlan query, SparkSession session) {
    return allOf(query).stream().mapToDouble(source -> source.rows(session)).sum()
        * rowBytes(query);
  }

  LogicalPlan leaf() {
    return scan instanceof Filter filter ? filter.child() : scan;
  }

  /** The conditions that pick rows, as opposed to folders. */
  List<Expression> onRows() {
    return conditions().filter(condition -> !StoredFiles.prunes(condition, leaf())).toList();
  }

  /** The limit comes before the filter on rows, so that a strict one does not prolong the read. */
  LogicalPlan firstRowsOfEachTask(int rows) {
    List<Expression> onFolders =
        conditions().filter(condition -> StoredFiles.prunes(condition, leaf())).toList();
    Literal limit = new Literal(rows, DataTypes.IntegerType);
    return filtered(new LocalLimit(limit, filtered(leaf(), onFolders)), onRows());
  }

  double storedBytes(SparkSession session) {
    return stored(session).bytes();
  }

  /** A row that is wider than its types suggest counts as several. */
  private double rows(SparkSession session) {
    LogicalPlan leaf = leaf();
    if (leaf instanceof Range || leaf instanceof LocalRelation) {
      return Scala.optional(leaf.maxRows()).map(rows -> (Long) rows).orElse(Long.MAX_VALUE);
    }
    if (leaf instanceof LogicalQueryStage && leaf.stats().rowCount().isDefined()) {
      return Math.max(
          leaf.stats().rowCount().get().toDouble(),
          leaf.stats().sizeInBytes().toDouble() / rowBytes(leaf));
    }
    Stored stored = stored(session);
    double ifUncompressed = 1.0 / rowBytes(leaf);
    return stored.bytes()
        * stored.examples().stream()
            .filter(file -> file.getLen() > 0)
            .max(Comparator.comparingLong(FileStatus::getLen))
            .flatMap(file -> Inputs.files(leaf).flatMap(table -> rowsPerByte(file, table)))
            .map(rows -> Math.max(rows, ifUncompressed))
            .orElse(ifUncompressed * COMPRESSION);
  }

  private Optional<Double> rowsPerByte(FileStatus file, HadoopFsRelation table) {
    if (FileContent.isKnownFor(table)) {
      return FileContent.of(file, List.of(), table).map(content -> content.rows() / file.getLen());
    }
    return FileContent.isPlainText(file, table)
        ? Optional.of(1.0 / rowBytes(leaf()))
        : Optional.empty();
  }

  private record Stored(double bytes, List<FileStatus> examples) {}

  private Stored stored(SparkSession session) {
    Optional<List<FileStatus>> listed = StoredFiles.of(scan);
    if (listed.isPresent()) {
      return new Stored((double) StoredFiles.bytes(listed.get()), listed.get());
    }
    if (StoredFiles.partitionedTable(leaf()).isEmpty()) {
      return new Stored(leaf().stats().sizeInBytes().toDouble(), List.of());
    }
    List<CatalogTablePartition> partitions = StoredFiles.partitionsInCatalog(leaf(), session);
    return new Stored(
        StoredFiles.sampledBytes(partitions, session),
        partitions.isEmpty()
            ? List.of()
            : StoredFiles.filesIn(partitions.get(0), session.sessionState().newHadoopConf()));
  }

  private Stream<Expression> conditions() {
    return scan instanceof Filter filter
        ? Expressions.conjuncts(filter.condition()).stream()
        : Stream.empty();
  }

  private static int rowBytes(LogicalPlan plan) {
    return Long.BYTES + plan.schema().defaultSize();
  }

  private static LogicalPlan filtered(LogicalPlan plan, List<Expression> conjuncts) {
    return conjuncts.isEmpty() ? plan : new Filter(Expressions.and(conjuncts), plan);
  }
}
