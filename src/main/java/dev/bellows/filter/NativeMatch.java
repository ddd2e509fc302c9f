package dev.bellows.filter;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.SparkLine;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.ScalarSubquery;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SubqueryExec;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.util.sketch.BloomFilter;

/**
 * A test of a join's keys in the form of Spark's own runtime filter, which a native engine can run.
 * The Bloom filter comes from a subquery, since a literal would show in the plan.
 */
final class NativeMatch {
  private static final String SUBQUERY = "joinKeys";

  private NativeMatch() {}

  /** The filter holds longs. */
  static Expression codeOf(Expression key) {
    return key.dataType() instanceof IntegralType
        ? Expressions.cast(key, DataTypes.LongType)
        : JoinKey.hashOf(List.of(key));
  }

  static Expression of(Expression key, BloomFilter codes, SparkSession session) {
    var bytes = new ByteArrayOutputStream();
    try {
      codes.writeTo(bytes);
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    LogicalPlan table =
        SparkLine.localRelation(
            List.of(Expressions.column("filter", DataTypes.BinaryType, false)),
            List.of(new GenericInternalRow(new Object[] {bytes.toByteArray()})));
    SparkPlan row = session.sessionState().planner().plan(table).next();
    return new BloomFilterMightContain(
        new ScalarSubquery(
            new SubqueryExec(SUBQUERY, row, scala.Option.empty()), NamedExpression.newExprId()),
        codeOf(key));
  }

  static boolean isOne(Expression test) {
    return test instanceof BloomFilterMightContain match
        && match.left() instanceof ScalarSubquery subquery
        && subquery.plan().name().equals(SUBQUERY);
  }
}
