package dev.bellows.benchmarks.measure;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.MurmurHash3;
import org.apache.spark.sql.Row;
import scala.Tuple2;

/** A row split into its floating-point numbers, whose last digits may vary, and all the rest. */
final class ResultRow implements Comparable<ResultRow>, Serializable {
  private static final double TOLERANCE = 1e-9;

  private final String exactPart;
  private final double[] numbers;

  ResultRow(Row row) {
    List<Double> found = new ArrayList<>();
    exactPart = describe(row, found);
    numbers = found.stream().mapToDouble(Double::doubleValue).toArray();
  }

  boolean matches(ResultRow other) {
    return exactPart.equals(other.exactPart)
        && IntStream.range(0, numbers.length).allMatch(i -> isClose(numbers[i], other.numbers[i]));
  }

  long exactHash() {
    return MurmurHash3.hash128x64(toString().getBytes(UTF_8))[0];
  }

  /** Orders by rounded numbers first, so that noise in one column does not outrank the next. */
  @Override
  public int compareTo(ResultRow other) {
    int order = exactPart.compareTo(other.exactPart);
    for (int i = 0; order == 0 && i < numbers.length; i++) {
      order = Float.compare(rounded(numbers[i]), rounded(other.numbers[i]));
    }
    return order != 0 ? order : Arrays.compare(numbers, other.numbers);
  }

  @Override
  public String toString() {
    return numbers.length == 0 ? exactPart : exactPart + " with # = " + Arrays.toString(numbers);
  }

  private static float rounded(double number) {
    return Math.abs(number) < TOLERANCE ? 0 : (float) number;
  }

  private static boolean isClose(double a, double b) {
    return Double.compare(a, b) == 0 || Math.abs(a - b) / Math.max(1, Math.abs(a)) <= TOLERANCE;
  }

  /** Spells a value unambiguously, with a # for each number that it moves to the list. */
  private static String describe(Object value, List<Double> numbers) {
    if (value == null) {
      return "null";
    }
    if (value instanceof Double || value instanceof Float) {
      numbers.add(((Number) value).doubleValue());
      return "#";
    }
    if (value instanceof Row struct) {
      return describe(struct.toSeq(), numbers);
    }
    if (value instanceof Tuple2<?, ?> mapEntry) {
      return describe(mapEntry._1(), numbers) + ": " + describe(mapEntry._2(), numbers);
    }
    if (value instanceof scala.collection.Iterable<?> elements) {
      StringJoiner text = new StringJoiner(", ", "[", "]");
      elements.foreach(element -> text.add(describe(element, numbers)));
      return text.toString();
    }
    String text = value instanceof byte[] bytes ? Arrays.toString(bytes) : value.toString();
    return "'" + text.replace("'", "''") + "'";
  }
}
