package dev.bellows.filter;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * What a row of the small side asks of the other side's key: to lie between two values, of which
 * one may be missing. For an equality the two are the same.
 *
 * @param forNativeEngine whether the values go into Spark's own kind of Bloom filter
 */
record KeyBounds(
    DataType type, @Nullable Expression low, @Nullable Expression high, boolean forNativeEngine)
    implements Serializable {
  KeyBounds(DataType type, @Nullable Expression low, @Nullable Expression high) {
    this(type, low, high, false);
  }

  KeyBounds asNativeCodes() {
    Expression code = NativeMatch.codeOf(exactValue().orElseThrow());
    return new KeyBounds(code.dataType(), code, code, true);
  }

  static KeyBounds equalTo(Expression value) {
    return new KeyBounds(value.dataType(), value, value);
  }

  Optional<Expression> exactValue() {
    return Optional.ofNullable(low).filter(value -> value.equals(high));
  }

  KeyBounds boundTo(SparkPlan rows) {
    List<Attribute> columns = Scala.list(rows.output());
    return new KeyBounds(
        type,
        low == null ? null : Expressions.bound(low, columns),
        high == null ? null : Expressions.bound(high, columns),
        forNativeEngine);
  }

  /** For bounds that are bound to the rows' columns. */
  static List<KeySet> collect(
      List<KeyBounds> keys, scala.collection.Iterator<InternalRow> rows, long expected) {
    List<KeySet> sets = keys.stream().map(key -> key.emptySet(expected)).toList();
    while (rows.hasNext()) {
      InternalRow row = rows.next();
      for (int i = 0; i < keys.size(); i++) {
        keys.get(i).addTo(sets.get(i), row);
      }
    }
    return sets;
  }

  KeySet emptySet(long expected) {
    if (forNativeEngine) {
      return KeySet.ofNativeCodes(expected);
    }
    return exactValue().isPresent() ? KeySet.ofValues(type, expected) : KeySet.ofRanges(type);
  }

  private void addTo(KeySet set, InternalRow row) {
    Object from = low == null ? KeyOrder.Open.BELOW : low.eval(row);
    Object to = high == null ? KeyOrder.Open.ABOVE : high.equals(low) ? from : high.eval(row);
    if (from != null && to != null) {
      set.add(from, to);
    }
  }
}
