package dev.bellows.filter;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Trees;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTable;
import org.apache.spark.sql.execution.datasources.v2.json.JsonTable;
import org.apache.spark.sql.types.StringType;

/** Knows the sources that, handed a predicate, drop rows which Spark itself would keep. */
final class Readers {
  private Readers() {}

  static boolean agreeWithSpark(MergedKeys keys, Expression predicate) {
    return Trees.leaves((LogicalPlan) keys.join())
        .noneMatch(
            leaf ->
                (isDatabase(leaf) && keys.includeTextIn(predicate))
                    || (isJson(leaf) && keys.passWhenNull(predicate)));
  }

  /** For a comparison that no null passes. */
  static boolean agreeOnOrder(LogicalPlan side, Expression bound) {
    return !(bound.children().head().dataType() instanceof StringType)
        || Trees.leaves(side).noneMatch(Readers::isDatabase);
  }

  /** A database compares text in its own collation, which often ignores case. */
  private static boolean isDatabase(LogicalPlan leaf) {
    return (leaf instanceof LogicalRelation && Inputs.files(leaf).isEmpty())
        || (leaf instanceof DataSourceV2Relation source && source.table() instanceof JDBCTable);
  }

  /** A broken record is read as nulls, but is filtered by the values before the break. */
  private static boolean isJson(LogicalPlan leaf) {
    return Inputs.files(leaf)
            .filter(files -> files.fileFormat() instanceof JsonFileFormat)
            .isPresent()
        || (leaf instanceof DataSourceV2Relation source && source.table() instanceof JsonTable);
  }
}
