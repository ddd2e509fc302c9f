package dev.bellows.catalyst;

import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.DayOfMonth;
import org.apache.spark.sql.catalyst.expressions.DayOfWeek;
import org.apache.spark.sql.catalyst.expressions.EndsWith;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Month;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Murmur3Hash;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Pmod;
import org.apache.spark.sql.catalyst.expressions.Quarter;
import org.apache.spark.sql.catalyst.expressions.Remainder;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.expressions.StringTrim;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;

/**
 * The allow-list of what may be evaluated on rows that stock Spark would not have shown it. Spark's
 * own {@code throwable} flag is not enough: casts, division and UDFs do not set it.
 */
public final class SafeExpressions {
  private static final Set<Class<? extends Expression>> NEVER_FAIL =
      Set.of(
          And.class,
          AttributeReference.class,
          CaseWhen.class,
          Coalesce.class,
          Contains.class,
          DayOfMonth.class,
          DayOfWeek.class,
          EndsWith.class,
          If.class,
          In.class,
          InSet.class,
          IsNotNull.class,
          IsNull.class,
          Length.class,
          Literal.class,
          Lower.class,
          Month.class,
          Murmur3Hash.class,
          Not.class,
          Or.class,
          Quarter.class,
          StartsWith.class,
          StringTrim.class,
          Substring.class,
          UnscaledValue.class,
          Upper.class,
          XxHash64.class,
          Year.class);

  private static final Set<DataType> EXACT_TYPES =
      Set.of(
          DataTypes.BooleanType,
          DataTypes.DateType,
          DataTypes.StringType,
          DataTypes.TimestampNTZType,
          DataTypes.TimestampType);

  private SafeExpressions() {}

  /** Whether the expression gives a value, and always the same one, for every possible row. */
  public static boolean neverFails(Expression expression) {
    return Trees.nodes(expression).allMatch(SafeExpressions::isAllowed);
  }

  /** Whether equal values are identical, unlike 0.0 and -0.0, or 'a' and 'A' in a collation. */
  public static boolean equalMeansIdentical(DataType type) {
    return isExactNumber(type) || EXACT_TYPES.contains(type);
  }

  /** As {@link #neverFails}, for one node whatever its children are. */
  public static boolean isAllowed(Expression node) {
    if (node instanceof Cast cast) {
      return isAllowedCast(cast);
    }
    if (node instanceof Remainder || node instanceof Pmod) {
      return node.children().apply(1) instanceof Literal divisor
          && divisor.dataType() instanceof IntegralType
          && divisor.value() instanceof Number number
          && number.longValue() > 0;
    }
    if (node instanceof Add || node instanceof Subtract || node instanceof Multiply) {
      // Spark gives the result all the digits that it can need, up to its greatest precision.
      return node.dataType() instanceof DecimalType result
          && result.precision() < DecimalType.MAX_PRECISION();
    }
    return node instanceof BinaryComparison || NEVER_FAIL.contains(node.getClass());
  }

  private static boolean isAllowedCast(Cast cast) {
    DataType from = cast.child().dataType();
    DataType to = cast.dataType();
    if (to.equals(DataTypes.DateType)) {
      return from.equals(DataTypes.TimestampType) || from.equals(DataTypes.TimestampNTZType);
    }
    if (to.equals(DataTypes.StringType) || to.equals(DataTypes.DoubleType)) {
      return from instanceof NumericType;
    }
    if (!cast.ansiEnabled() && to instanceof IntegralType) {
      return isExactNumber(from) || from.equals(DataTypes.StringType);
    }
    return widensExactly(from, to);
  }

  /** Whether every number of one type is also one of the other. */
  public static boolean widensExactly(DataType from, DataType to) {
    // Spark counts DECIMAL(19, 0) to BIGINT as an up-cast, though it can overflow.
    boolean mayOverflow = from instanceof DecimalType && to instanceof IntegralType;
    return isExactNumber(from) && isExactNumber(to) && !mayOverflow && Cast.canUpCast(from, to);
  }

  private static boolean isExactNumber(DataType type) {
    return type instanceof IntegralType || type instanceof DecimalType;
  }
}
