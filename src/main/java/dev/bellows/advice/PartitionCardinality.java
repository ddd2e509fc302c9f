package dev.bellows.advice;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.rewrite.AdviceName;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/** {@code partitionBy} on a column with very many values. */
final class PartitionCardinality extends NamedTrap {
  private static final long MANY_FOLDERS = 1000;
  private static final long SMALL_FOLDER = 8 * Bytes.MIB;

  PartitionCardinality() {
    super(AdviceName.PARTITION_CARDINALITY);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    return FileWrite.allOf(query)
        .filter(write -> write.folders() >= query.origin().many(MANY_FOLDERS))
        .filter(write -> write.bytes() / write.folders() < SMALL_FOLDER)
        .map(write -> finding(query, write));
  }

  private static Finding finding(FinishedQuery query, FileWrite write) {
    List<Attribute> columns = Scala.list(write.command().partitionColumns());
    return new Finding(
        query.origin(),
        write.subject() + ", partitioned by " + Expressions.columnNames(columns),
        "each value gets a folder and small files of its own; sort by the column instead, or"
            + " partition by a coarser one",
        write.evidence() + " in " + Figures.count(write.folders(), "folder"),
        "df.sortWithinPartitions(%s).write.parquet(path)".formatted(Names.quoted(columns)),
        query.millis());
  }
}
