package dev.bellows.filter;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.util.DateTimeConstants;
import org.apache.spark.sql.execution.datasources.DataSourceStrategy$;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Turns a join's keys into a filter on a stored column, where Parquet and ORC apply it as Spark
 * would.
 */
final class ReaderRanges {
  /** ORC ignores a filter of more, whose normal form would have over 256 clauses. */
  private static final int MAX_RANGES = 8;

  /** Earlier days may be stored in the Julian calendar, or with other zone offsets. */
  private static final long FIRST_DAY = LocalDate.of(1900, 1, 2).toEpochDay();

  private static final long LAST_DAY = LocalDate.of(9999, 12, 30).toEpochDay();

  /** Statistics may keep only milliseconds. */
  private static final long TIME_MARGIN = DateTimeConstants.MICROS_PER_MILLIS;

  private ReaderRanges() {}

  /** The column whose order the key shares: itself, or an integer that it widens. */
  static Optional<Attribute> columnOf(Expression key) {
    if (key instanceof Cast cast) {
      return Optional.of(cast.child())
          .filter(value -> value.dataType() instanceof IntegralType)
          .filter(value -> SafeExpressions.widensExactly(value.dataType(), cast.dataType()))
          .flatMap(ReaderRanges::columnOf);
    }
    return key instanceof Attribute column ? Optional.of(column) : Optional.empty();
  }

  static Optional<Filter> on(Attribute column, KeySet keys) {
    List<Expression> alternatives = new ArrayList<>();
    for (KeyRanges.Span span : keys.ranges().spans(MAX_RANGES)) {
      Optional<Literal> low = end(span.low(), -1, column.dataType());
      Optional<Literal> high = end(span.high(), 1, column.dataType());
      List<Expression> tests = new ArrayList<>();
      if (low.isPresent() && low.equals(high)) {
        tests.add(new EqualTo(column, low.get()));
      } else {
        low.ifPresent(value -> tests.add(new GreaterThanOrEqual(column, value)));
        high.ifPresent(value -> tests.add(new LessThanOrEqual(column, value)));
      }
      if (tests.isEmpty()) {
        return Optional.empty();
      }
      alternatives.add(Expressions.and(tests));
    }
    return alternatives.stream()
        .reduce(Or::new)
        .flatMap(any -> Scala.optional(DataSourceStrategy$.MODULE$.translateFilter(any, true)));
  }

  /** Empty where the range must stay open at that end. */
  private static Optional<Literal> end(Object value, int outward, DataType type) {
    return Optional.ofNullable(value instanceof KeyOrder.Open ? null : stored(value, outward, type))
        .map(end -> new Literal(end, type));
  }

  private static @Nullable Object stored(Object value, int outward, DataType type) {
    if (type instanceof IntegralType) {
      // A fraction is cut off, and no integer is lost by that. Out of range, the result is null.
      Decimal number =
          value instanceof Decimal decimal ? decimal : Decimal.apply(((Number) value).longValue());
      Literal literal = Literal$.MODULE$.apply(number.toJavaBigDecimal());
      return new Cast(literal, type, Option.empty(), EvalMode.TRY()).eval(null);
    }
    if (value instanceof UTF8String text) {
      // ORC orders text by UTF-16 units, and Spark by UTF-8 bytes. They agree about ASCII.
      return StringUtils.isAsciiPrintable(text.toString()) ? text : null;
    }
    if (value instanceof Integer day) {
      return isModern(day) ? day : null;
    }
    if (value instanceof Long micros) {
      return isModern(micros / DateTimeConstants.MICROS_PER_DAY)
          ? micros + outward * TIME_MARGIN
          : null;
    }
    return value;
  }

  private static boolean isModern(long day) {
    return day >= FIRST_DAY && day <= LAST_DAY;
  }
}
