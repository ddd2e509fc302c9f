package dev.bellows.aggregate;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import org.apache.spark.sql.catalyst.expressions.Abs;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;

/**
 * Decimal arithmetic that rounds nothing, done on the digits without their point.
 *
 * @param value a long, which is right wherever {@code bound} fits a long
 * @param bound a double that is at least the size of the value, and of each step towards it
 */
record Unscaled(Expression value, Expression bound) {
  /** Under 2^62, with room for the rounding of doubles. */
  private static final Literal LIMIT = new Literal(4e18, DataTypes.DoubleType);

  /** Keeps generated code small. */
  private static final int MAX_NODES = 40;

  /**
   * The inputs of a {@link LongSum}; empty if the decimal cannot be had as a long.
   *
   * @param formula the same decimal, with the columns that were just computed written out
   */
  static Optional<List<Expression>> inputsFor(Expression decimal, Expression formula) {
    return Optional.of(formula)
        .filter(value -> Trees.nodes(value).count() <= MAX_NODES)
        .flatMap(Unscaled::of)
        .map(digits -> alwaysFits(formula) ? List.of(digits.value) : digits.orElse(formula))
        .or(
            () ->
                alwaysFits(decimal)
                    ? Optional.of(List.of(new UnscaledValue(decimal)))
                    : Optional.empty());
  }

  private List<Expression> orElse(Expression decimal) {
    Expression fits = new LessThan(bound, LIMIT);
    return List.of(
        new If(fits, value, new Literal(null, DataTypes.LongType)),
        new If(fits, new Literal(null, decimal.dataType()), decimal));
  }

  private static Optional<Unscaled> of(Expression number) {
    return translated(number).or(() -> whole(number));
  }

  /** It is evaluated more often than Spark would, and before the operands to its left. */
  private static Optional<Unscaled> whole(Expression number) {
    if (!SafeExpressions.neverFails(number)) {
      return Optional.empty();
    }
    if (number instanceof Literal constant && constant.value() == null) {
      return Optional.of(leaf(new Literal(null, DataTypes.LongType)));
    }
    if (number instanceof Literal constant && constant.value() instanceof Decimal decimal) {
      return constant(decimal.toJavaBigDecimal().movePointRight(scale(number)));
    }
    if (number.dataType() instanceof IntegralType) {
      return Optional.of(leaf(Expressions.cast(number, DataTypes.LongType)));
    }
    return alwaysFits(number) ? Optional.of(leaf(new UnscaledValue(number))) : Optional.empty();
  }

  /** One is added so that a factor of zero does not hide the size of the other. */
  private static Unscaled leaf(Expression digits) {
    Expression size = new Abs(Expressions.cast(digits, DataTypes.DoubleType));
    return new Unscaled(digits, new Add(size, new Literal(1.0, DataTypes.DoubleType)));
  }

  private static Optional<Unscaled> constant(BigDecimal digits) {
    double size = digits.abs().doubleValue() + 1;
    return digits.stripTrailingZeros().scale() <= 0 && size < (Double) LIMIT.value()
        ? Optional.of(
            new Unscaled(
                new Literal(digits.longValueExact(), DataTypes.LongType),
                new Literal(size, DataTypes.DoubleType)))
        : Optional.empty();
  }

  private static Optional<Unscaled> translated(Expression number) {
    if (!(number.dataType() instanceof DecimalType type)) {
      return Optional.empty();
    }
    if (number instanceof Cast cast) {
      return SafeExpressions.widensExactly(cast.child().dataType(), type)
          ? atScale(cast.child(), type.scale())
          : Optional.empty();
    }
    if (number instanceof Add || number instanceof Subtract) {
      return both(
          atScale(number.children().head(), type.scale()),
          atScale(number.children().last(), type.scale()),
          number instanceof Add ? Unscaled::plus : Unscaled::minus);
    }
    if (number instanceof Multiply product) {
      return both(
          of(product.left()),
          atScale(product.right(), type.scale() - scale(product.left())),
          Unscaled::times);
    }
    if (number instanceof Divide quotient) {
      return both(of(quotient.left()), inverseOfDivisor(quotient), Unscaled::times);
    }
    return number instanceof If || number instanceof CaseWhen || number instanceof Coalesce
        ? chosen(number)
        : Optional.empty();
  }

  /** Empty at a lower scale, to which Spark rounds. */
  private static Optional<Unscaled> atScale(Expression number, int scale) {
    int zeros = scale - scale(number);
    return zeros == 0
        ? of(number)
        : both(of(number), constant(BigDecimal.ONE.movePointRight(zeros)), Unscaled::times);
  }

  /** For a constant such as 2 or 100, which leaves no remainder at the quotient's scale. */
  private static Optional<Unscaled> inverseOfDivisor(Divide quotient) {
    if (!(quotient.right() instanceof Literal divisor
        && divisor.value() instanceof Decimal decimal
        && !decimal.isZero())) {
      return Optional.empty();
    }
    BigDecimal[] inverse =
        BigDecimal.ONE
            .movePointRight(scale(quotient) - scale(quotient.left()))
            .divideAndRemainder(decimal.toJavaBigDecimal());
    return inverse[1].signum() == 0 ? constant(inverse[0]) : Optional.empty();
  }

  /** The same choice among translated branches. */
  private static Optional<Unscaled> chosen(Expression choice) {
    List<Expression> values = new ArrayList<>();
    List<Expression> bounds = new ArrayList<>();
    for (Expression part : Scala.<Expression>list(choice.children())) {
      Optional<Unscaled> translated =
          part.dataType() instanceof DecimalType
              ? of(part)
              : Optional.of(new Unscaled(part, part))
                  .filter(test -> SafeExpressions.neverFails(part));
      if (translated.isEmpty()) {
        return Optional.empty();
      }
      values.add(translated.get().value);
      bounds.add(translated.get().bound);
    }
    return Optional.of(
        new Unscaled(
            choice.withNewChildren(Scala.seq(values)), choice.withNewChildren(Scala.seq(bounds))));
  }

  private static Optional<Unscaled> both(
      Optional<Unscaled> left, Optional<Unscaled> right, BinaryOperator<Unscaled> operator) {
    return left.flatMap(first -> right.map(second -> operator.apply(first, second)));
  }

  private Unscaled plus(Unscaled other) {
    return new Unscaled(new Add(value, other.value), new Add(bound, other.bound));
  }

  private Unscaled minus(Unscaled other) {
    return new Unscaled(new Subtract(value, other.value), new Add(bound, other.bound));
  }

  private Unscaled times(Unscaled other) {
    return new Unscaled(new Multiply(value, other.value), new Multiply(bound, other.bound));
  }

  private static boolean alwaysFits(Expression number) {
    return number.dataType() instanceof DecimalType type
        && type.precision() <= Decimal.MAX_LONG_DIGITS();
  }

  private static int scale(Expression number) {
    return number.dataType() instanceof DecimalType type ? type.scale() : 0;
  }
}
