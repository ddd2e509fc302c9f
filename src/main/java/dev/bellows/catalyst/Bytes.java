package dev.bellows.catalyst;

import java.util.OptionalLong;
import org.apache.spark.util.Utils;

/** Sizes as Spark's UI writes them. */
public final class Bytes {
  public static final long MIB = 1L << 20;

  private Bytes() {}

  public static String text(long bytes) {
    return Utils.bytesToString(bytes);
  }

  public static String text(OptionalLong bytes) {
    return bytes.isPresent() ? text(bytes.getAsLong()) : "an unknown size";
  }
}
