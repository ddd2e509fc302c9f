package dev.bellows.filter;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTable;
import org.apache.spark.sql.execution.datasources.v2.json.JsonTable;
import org.apache.spark.sql.types.Decimal;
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

  /** For a comparison that no null passes: on the side that gets it, and on that which gives it. */
  static boolean agreeOnOrder(LogicalPlan join, Expression bound) {
    return !(bound.children().head().dataType() instanceof StringType)
        || Trees.leaves(join).noneMatch(Readers::isDatabase);
  }

  /**
   * Hides from the scan each conjunct with a large decimal or a null. Spark would cut the one to
   * the width of a Parquet file that stores the column in less precision than the table has, and
   * its ORC reader fails on the other.
   */
  static Expression hiddenWhereUnsafe(Expression predicate) {
    return Expressions.and(
        Expressions.conjuncts(predicate).stream()
            .map(
                test ->
                    Trees.nodes(test).anyMatch(Readers::holdsUnsafeValue)
                        ? new Coalesce(Scala.seq(List.of(test, Literal.FalseLiteral())))
                        : test)
            .toList());
  }

  private static boolean holdsUnsafeValue(Expression node) {
    Stream<Object> values =
        node instanceof InSet set
            ? Scala.stream(set.hset())
            : Stream.of(node).filter(Literal.class::isInstance).map(literal -> literal.eval(null));
    return values.anyMatch(
        value ->
            value == null
                || (value instanceof Decimal decimal
                    && decimal.toJavaBigDecimal().unscaledValue().bitLength() >= Integer.SIZE));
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
