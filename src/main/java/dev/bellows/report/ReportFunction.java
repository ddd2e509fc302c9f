package dev.bellows.report;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SparkLine;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.QueryRecord;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Tuple3;

/** {@code SELECT * FROM bellows_report()}: the decisions made so far in the calling session. */
public final class ReportFunction {
  private static final String NAME = "bellows_report";
  private static final StructType SCHEMA =
      new StructType()
          .add("query_id", DataTypes.LongType, false)
          .add("execution_id", DataTypes.LongType, true)
          .add("rule", DataTypes.StringType, false)
          .add("outcome", DataTypes.StringType, false)
          .add("subject", DataTypes.StringType, false)
          .add("reason", DataTypes.StringType, false)
          .add("evidence", DataTypes.StringType, false);

  private ReportFunction() {}

  public static void inject(SparkSessionExtensions extensions) {
    extensions.injectTableFunction(
        new Tuple3<>(
            new FunctionIdentifier(NAME),
            new ExpressionInfo(ReportFunction.class.getName(), NAME),
            arguments -> report(arguments.size())));
  }

  private static LogicalPlan report(int argumentCount) {
    if (argumentCount > 0) {
      throw new IllegalArgumentException(NAME + "() takes no arguments.");
    }
    List<InternalRow> rows = new ArrayList<>();
    for (QueryRecord query : Journal.of(SparkSession.active())) {
      query.decisions().forEach(decision -> rows.add(row(query, decision)));
    }
    return SparkLine.localRelation(Scala.list(DataTypeUtils.toAttributes(SCHEMA)), rows);
  }

  private static InternalRow row(QueryRecord query, Decision decision) {
    return new GenericInternalRow(
        new Object[] {
          query.id(),
          query.executionId().orElse(null),
          UTF8String.fromString(decision.rule().name()),
          UTF8String.fromString(decision.kind().text()),
          UTF8String.fromString(decision.subject()),
          UTF8String.fromString(decision.reason()),
          UTF8String.fromString(decision.evidence())
        });
  }
}
