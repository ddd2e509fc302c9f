package dev.bellows.chain;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Scala;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Finds the predicates that Spark tries on a table's folders before it reads any row. */
final class PartitionColumns {
  private PartitionColumns() {}

  /** Whether the source is a partitioned table, and all the columns are its partition columns. */
  static boolean include(Stream<ExprId> columns, LogicalPlan source) {
    List<String> names =
        Inputs.files(source)
            .map(files -> List.of(files.partitionSchema().fieldNames()))
            .orElse(List.of());
    Set<ExprId> ids =
        Scala.stream(source.output())
            .filter(column -> names.contains(column.name()))
            .map(Attribute::exprId)
            .collect(Collectors.toSet());
    return !ids.isEmpty() && columns.allMatch(ids::contains);
  }
}
