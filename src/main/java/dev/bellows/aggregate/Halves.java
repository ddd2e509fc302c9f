package dev.bellows.aggregate;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;

/**
 * An aggregate function as two: one over fine groups, and one that combines their results.
 *
 * @param early the results of the fine groups
 * @param late reads them. A row in which they are null counts as one row of nulls.
 */
record Halves(List<Alias> early, Expression late) {
  private static final Literal ZERO = new Literal(0L, DataTypes.LongType);
  private static final Literal ONE = new Literal(1L, DataTypes.LongType);

  static Optional<Halves> of(AggregateExpression call) {
    AggregateFunction function = call.aggregateFunction();
    if (call.isDistinct()
        || call.filter().isDefined()
        || function.prettyName().startsWith("try_")
        || !UnsafeRow.isMutable(function.dataType())) {
      return Optional.empty();
    }
    if (function instanceof Count) {
      return Optional.of(count(function));
    }
    if (function instanceof Min || function instanceof Max) {
      return Optional.of(twice(function));
    }
    if (function instanceof Sum && !mayOverflowUnseen(function.dataType())) {
      Halves sum = twice(function);
      return Optional.of(new Halves(sum.early, Expressions.cast(sum.late, function.dataType())));
    }
    return function instanceof Average mean && mean.dataType().equals(DataTypes.DoubleType)
        ? Optional.of(average(mean.child()))
        : Optional.empty();
  }

  /** Any other total has ten digits more than its input. */
  static boolean mayOverflow(AggregateFunction function) {
    return (function instanceof Sum || function instanceof Average)
        && (mayOverflowUnseen(function.aggBufferAttributes().head().dataType())
            || function.dataType() instanceof AnsiIntervalType
            || (function instanceof Sum
                && function.children().head().dataType().equals(DataTypes.LongType)));
  }

  /** Such an early sum would be null, which the late one ignores. */
  private static boolean mayOverflowUnseen(DataType total) {
    return total instanceof DecimalType type && type.precision() == DecimalType.MAX_PRECISION();
  }

  private static Halves twice(AggregateFunction function) {
    Alias early = Expressions.named(function.toAggregateExpression(), function.prettyName());
    var late = (AggregateFunction) function.withNewChildren(Scala.seqOf(early.toAttribute()));
    return new Halves(List.of(early), late.toAggregateExpression());
  }

  private static Halves count(AggregateFunction count) {
    Alias early = Expressions.named(count.toAggregateExpression(), count.prettyName());
    Expression rows = early.toAttribute().withNullability(true);
    Expression counted = count.references().isEmpty() ? orElse(rows, ONE) : rows;
    return new Halves(List.of(early), orElse(new Sum(counted).toAggregateExpression(), ZERO));
  }

  private static Halves average(Expression value) {
    Halves sum = twice(new Sum(Expressions.cast(value, DataTypes.DoubleType)));
    Halves count = count(new Count(Scala.seqOf(value)));
    return new Halves(
        List.of(sum.early.get(0), count.early.get(0)),
        new Divide(sum.late, Expressions.cast(count.late, DataTypes.DoubleType)));
  }

  private static Expression orElse(Expression value, Literal ifNull) {
    return new Coalesce(Scala.seq(List.of(value, ifNull)));
  }
}
