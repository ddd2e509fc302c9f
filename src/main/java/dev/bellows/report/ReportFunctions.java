package dev.bellows.report;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SparkLine;
import dev.bellows.rewrite.AdviceName;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.QueryRecord;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * {@code bellows_report()} and {@code bellows_shuffles()}: the calling session's queries so far.
 */
final class ReportFunctions {
  static final String REPORT_NAME = "bellows_report";

  private static final StructType REPORT =
      new StructType()
          .add("query_id", DataTypes.LongType, false)
          .add("execution_id", DataTypes.LongType, true)
          .add("rule", DataTypes.StringType, false)
          .add("outcome", DataTypes.StringType, false)
          .add("subject", DataTypes.StringType, false)
          .add("reason", DataTypes.StringType, false)
          .add("evidence", DataTypes.StringType, false)
          .add("call_site", DataTypes.StringType, true)
          .add("fix", DataTypes.StringType, true)
          .add("cost_ms", DataTypes.LongType, true);

  private static final StructType SHUFFLES =
      new StructType()
          .add("query_id", DataTypes.LongType, false)
          .add("execution_id", DataTypes.LongType, false)
          .add("operation", DataTypes.StringType, false)
          .add("bytes", DataTypes.LongType, false)
          .add("rows", DataTypes.LongType, false)
          .add("call_site", DataTypes.StringType, true);

  private ReportFunctions() {}

  static void inject(SparkSessionExtensions spark) {
    inject(
        spark, REPORT_NAME, REPORT, session -> Stream.concat(decisions(session), advice(session)));
    inject(spark, "bellows_shuffles", SHUFFLES, ReportFunctions::shuffles);
  }

  private static void inject(
      SparkSessionExtensions spark,
      String name,
      StructType schema,
      Function<SparkSession, Stream<InternalRow>> rows) {
    spark.injectTableFunction(
        new scala.Tuple3<>(
            new FunctionIdentifier(name),
            new ExpressionInfo(ReportFunctions.class.getName(), name),
            arguments -> {
              if (arguments.nonEmpty()) {
                throw new IllegalArgumentException(name + "() takes no arguments.");
              }
              SparkSession session = SparkSession.active();
              CatchUp.await(session.sparkContext());
              return SparkLine.localRelation(
                  Scala.list(DataTypeUtils.toAttributes(schema)), rows.apply(session).toList());
            }));
  }

  private static Stream<InternalRow> decisions(SparkSession session) {
    Redaction redaction = Redaction.of(session);
    return Journal.of(session).stream()
        .flatMap(
            query ->
                query.decisions().stream()
                    .map(decision -> QueryReport.Line.of(decision, redaction))
                    .map(line -> decisionRow(query, line)));
  }

  private static InternalRow decisionRow(QueryRecord query, QueryReport.Line line) {
    return row(
        query.id(),
        query.executionId().orElse(null),
        line.rule(),
        line.outcome(),
        line.subject(),
        line.reason(),
        line.evidence(),
        StringUtils.stripToNull(query.callSite()),
        null,
        null);
  }

  private static Stream<InternalRow> advice(SparkSession session) {
    return SessionReport.open(session).advice().stream()
        .map(
            advice ->
                row(
                    advice.queryId(),
                    advice.executionId(),
                    advice.name(),
                    AdviceName.GROUP,
                    advice.subject(),
                    advice.reason(),
                    advice.evidence(),
                    StringUtils.stripToNull(advice.callSite()),
                    advice.fix(),
                    advice.costMillis()));
  }

  private static Stream<InternalRow> shuffles(SparkSession session) {
    return SessionReport.open(session).queriesThatShuffled().stream()
        .flatMap(query -> query.shuffles().stream().map(shuffle -> shuffleRow(query, shuffle)));
  }

  private static InternalRow shuffleRow(QueryReport query, QueryReport.Shuffle shuffle) {
    return row(
        query.queryId(),
        query.executionId(),
        shuffle.operation(),
        shuffle.bytes(),
        shuffle.rows(),
        StringUtils.stripToNull(query.callSite()));
  }

  private static InternalRow row(@Nullable Object... values) {
    return new GenericInternalRow(
        Arrays.stream(values).map(CatalystTypeConverters::convertToCatalyst).toArray());
  }
}
