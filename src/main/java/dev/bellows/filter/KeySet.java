package dev.bellows.filter;

import java.io.Serializable;
import java.util.Objects;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.util.sketch.BloomFilter;
import org.apache.spark.util.sketch.IncompatibleMergeException;
import org.jspecify.annotations.Nullable;

/**
 * The values of one key on a join's small side, as ranges and a Bloom filter. It may admit other
 * values too. Once finished it does not change, and it prints none of them.
 */
public final class KeySet implements Serializable {
  private static final long serialVersionUID = 1;

  private static final int MAX_TEXT_BYTES = 256;

  /** Enough for the readers. The Bloom filter does the rest, and is much quicker to fill. */
  private static final int RANGES_OF_MANY_VALUES = 32;

  private final KeyRanges ranges;
  private final @Nullable KeyBits members;
  private @Nullable BloomFilter nativeCodes;
  private long leastCode = Long.MAX_VALUE;
  private long greatestCode = Long.MIN_VALUE;

  private KeySet(DataType type, int mostRanges, @Nullable KeyBits members) {
    this.ranges = new KeyRanges(new KeyOrder(type), mostRanges);
    this.members = members;
  }

  static KeySet ofValues(DataType type, long expected) {
    int ranges = expected <= KeyRanges.MAX_RANGES ? KeyRanges.MAX_RANGES : RANGES_OF_MANY_VALUES;
    return new KeySet(type, ranges, new KeyBits(expected));
  }

  static KeySet ofNativeCodes(long expected) {
    KeySet set = new KeySet(DataTypes.LongType, RANGES_OF_MANY_VALUES, null);
    set.nativeCodes = BloomFilter.create(Math.max(1, expected));
    return set;
  }

  static KeySet ofRanges(DataType type) {
    return new KeySet(type, KeyRanges.MAX_RANGES, null);
  }

  /** A single value is a range from itself to itself. */
  void add(Object low, Object high) {
    if (members != null) {
      members.add(code(low));
    } else if (nativeCodes != null) {
      nativeCodes.putLong(code(low));
    }
    leastCode = Math.min(leastCode, low == KeyOrder.Open.BELOW ? Long.MIN_VALUE : code(low));
    greatestCode =
        Math.max(greatestCode, high == KeyOrder.Open.ABOVE ? Long.MAX_VALUE : code(high));
    if (isLongText(low) || isLongText(high)) {
      ranges.add(KeyOrder.Open.BELOW, KeyOrder.Open.ABOVE);
    } else {
      ranges.add(low, high);
    }
  }

  void addAll(KeySet other) {
    ranges.addAll(other.finish().ranges);
    if (members != null && other.members != null) {
      members.addAll(other.members);
    } else if (nativeCodes != null) {
      try {
        nativeCodes.mergeInPlace(other.nativeCodes());
      } catch (IncompatibleMergeException sizedDifferently) {
        throw new IllegalArgumentException(sizedDifferently);
      }
    }
    leastCode = Math.min(leastCode, other.leastCode);
    greatestCode = Math.max(greatestCode, other.greatestCode);
  }

  KeySet finish() {
    ranges.settle();
    return this;
  }

  /** False for all that lies outside {@link #ranges}, so it drops whatever a reader may skip. */
  boolean mayContain(@Nullable Object value) {
    return value != null
        && (members == null || members.mayContain(code(value)))
        && ranges.contains(value);
  }

  boolean hasBloomFilter() {
    return members != null;
  }

  /** A quicker test of a whole number, date or time, which lets more through. */
  boolean mayContainNumber(long code) {
    // One branch, since keys below and above the set would make each of two unpredictable.
    return Long.compareUnsigned(code - leastCode, greatestCode - leastCode) <= 0
        && (members == null || members.mayContain(code));
  }

  BloomFilter nativeCodes() {
    return Objects.requireNonNull(nativeCodes);
  }

  KeyRanges ranges() {
    return ranges;
  }

  /** By content, so that Spark still shares the stages of a subquery that occurs twice. */
  @Override
  public boolean equals(Object other) {
    return this == other
        || (other instanceof KeySet keys
            && ranges.spans().equals(keys.ranges.spans())
            && Objects.equals(members, keys.members));
  }

  @Override
  public int hashCode() {
    return ranges.spans().size();
  }

  @Override
  public String toString() {
    return "join keys";
  }

  private static boolean isLongText(Object value) {
    return value instanceof UTF8String text && text.numBytes() > MAX_TEXT_BYTES;
  }

  private static long code(Object value) {
    return value instanceof Number number ? number.longValue() : value.hashCode();
  }
}
