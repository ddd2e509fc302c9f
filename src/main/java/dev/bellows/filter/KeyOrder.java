package dev.bellows.filter;

import dev.bellows.catalyst.SafeExpressions;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import org.apache.spark.sql.catalyst.util.TypeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Compares the values of one key type, and the open ends of ranges. */
final class KeyOrder implements Comparator<Object>, Serializable {
  private static final long serialVersionUID = 1;

  /** The end of a range that has none. */
  enum Open {
    BELOW,
    ABOVE
  }

  private final DataType type;
  private transient @Nullable Comparator<Object> values;

  KeyOrder(DataType type) {
    this.type = type;
  }

  static boolean isKnownFor(DataType type) {
    return SafeExpressions.equalMeansIdentical(type) && !type.equals(DataTypes.BooleanType);
  }

  @Override
  public int compare(Object first, Object second) {
    if (first instanceof Number one && second instanceof Number other) {
      return Long.compare(one.longValue(), other.longValue());
    }
    if (first instanceof Open || second instanceof Open) {
      return Integer.compare(rank(first), rank(second));
    }
    if (values == null) {
      values = TypeUtils.getInterpretedOrdering(type);
    }
    return values.compare(first, second);
  }

  /** Whether no value lies between the two. */
  static boolean areNeighbours(Object lower, Object higher) {
    return lower instanceof Number low
        && higher instanceof Number high
        && low.longValue() + 1 == high.longValue();
  }

  /** Grows with the room between two values. Texts are close when they start alike. */
  static double distance(Object lower, Object higher) {
    if (lower instanceof UTF8String low && higher instanceof UTF8String high) {
      return -Arrays.mismatch(low.getBytes(), high.getBytes());
    }
    return number(higher) - number(lower);
  }

  private static double number(Object value) {
    return value instanceof Decimal decimal ? decimal.toDouble() : ((Number) value).doubleValue();
  }

  private static int rank(Object value) {
    return value == Open.BELOW ? -1 : value == Open.ABOVE ? 1 : 0;
  }
}
