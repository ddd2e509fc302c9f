package dev.bellows.advice;

import static java.util.Comparator.comparingLong;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.Stage;
import dev.bellows.rewrite.AdviceName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Cast$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.KnownFloatingPointNormalized;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.IntegralType;

/** Join keys of different types are cast implicitly. */
final class JoinKeyTypes extends NamedTrap {
  private static final long MANY_ROWS = 1_000_000;

  JoinKeyTypes() {
    super(AdviceName.JOIN_KEY_TYPES);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    List<Finding> findings = new ArrayList<>();
    for (BaseJoinExec join : query.operators().ofType(BaseJoinExec.class).toList()) {
      List<Expression> lefts = Scala.list(join.leftKeys());
      List<Expression> rights = Scala.list(join.rightKeys());
      for (int i = 0; i < lefts.size(); i++) {
        inspect(query, (SparkPlan) join, asWritten(lefts.get(i)), asWritten(rights.get(i)))
            .ifPresent(findings::add);
      }
    }
    // Several keys and joins share their stages, whose time must be counted once.
    return findings.stream().max(comparingLong(Finding::millis)).stream();
  }

  private static Optional<Finding> inspect(
      FinishedQuery query, SparkPlan join, Expression left, Expression right) {
    if (!(left instanceof Attribute first && right instanceof Attribute second)
        || DataType.equalsIgnoreNullability(left.dataType(), right.dataType())
        || isFree(query, left.dataType(), right.dataType())) {
      return Optional.empty();
    }
    long rows = query.stagesOf(join).mapToLong(Stage::rowsIn).sum();
    if (rows < query.origin().floor(MANY_ROWS)) {
      return Optional.empty();
    }
    boolean leftIsText = DataTypes.StringType.equals(left.dataType());
    Attribute changed = leftIsText ? first : second;
    Attribute kept = leftIsText ? second : first;
    return Optional.of(
        new Finding(
            query.origin(),
            "join on " + Expressions.columnNames(List.of(left, right)),
            "the keys have different types, so Spark casts them on every row, cannot use buckets,"
                + " and may match values that differ; store both as one type",
            "%s against %s, over %s"
                .formatted(typed(first), typed(second), Figures.count(rows, "row")),
            "df.withColumn(\"%1$s\", col(\"%1$s\").cast(\"%2$s\"))"
                .formatted(changed.name(), kept.dataType().simpleString()),
            query.millisOf(join)));
  }

  /** Widening an integer costs nothing, unless it makes Spark shuffle a bucketed table. */
  private static boolean isFree(FinishedQuery query, DataType left, DataType right) {
    return left instanceof IntegralType
        && right instanceof IntegralType
        && query
            .operators()
            .ofType(FileSourceScanExec.class)
            .noneMatch(scan -> scan.relation().bucketSpec().isDefined());
  }

  /** The key without what Spark has wrapped around it. */
  private static Expression asWritten(Expression key) {
    boolean added =
        key instanceof KnownFloatingPointNormalized
            || key instanceof NormalizeNaNAndZero
            || (key instanceof Cast
                && key.getTagValue(Cast$.MODULE$.USER_SPECIFIED_CAST()).isEmpty());
    return added ? asWritten(key.children().head()) : key;
  }

  private static String typed(Attribute column) {
    return column.name() + " " + column.dataType().simpleString();
  }
}
