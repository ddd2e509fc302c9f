package dev.bellows.filter;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * Sorted, disjoint ranges that cover a set of keys. A few keys are a range each. Past a limit, the
 * closest ranges are joined, so memory is bounded whatever the number of keys.
 */
final class KeyRanges implements Serializable {
  private static final long serialVersionUID = 1;

  static final int MAX_RANGES = 1024;
  private static final int UNSORTED_PER_RANGE = 8;

  /** Both ends are included. It prints no value. */
  record Span(Object low, Object high) implements Serializable {

    @Override
    public String toString() {
      return "range";
    }
  }

  private final KeyOrder order;
  private final List<Span> unsorted = new ArrayList<>();
  private List<Span> sorted = List.of();

  private final int most;

  /** Once ranges have been joined, a gap no wider than this would be closed too. */
  private double narrowestOpen = Double.NEGATIVE_INFINITY;

  KeyRanges(KeyOrder order, int most) {
    this.order = order;
    this.most = most;
  }

  /** The values may be reused by the caller. */
  void add(Object low, Object high) {
    if (order.compare(low, high) > 0 || covers(low, high)) {
      return;
    }
    int last = unsorted.size() - 1;
    if (last >= 0 && followsClosely(unsorted.get(last), low)) {
      unsorted.set(last, new Span(unsorted.get(last).low(), InternalRow.copyValue(high)));
      return;
    }
    unsorted.add(new Span(InternalRow.copyValue(low), InternalRow.copyValue(high)));
    if (unsorted.size() >= UNSORTED_PER_RANGE * most) {
      settle();
    }
  }

  void addAll(KeyRanges other) {
    other.spans().forEach(span -> add(span.low(), span.high()));
  }

  /** Takes in what was added. Until then, the other methods may not see it. */
  void settle() {
    unsorted.addAll(sorted);
    unsorted.sort(Comparator.comparing(Span::low, order));
    List<Span> merged = new ArrayList<>();
    for (Span next : unsorted) {
      Span last = merged.isEmpty() ? null : merged.get(merged.size() - 1);
      if (last == null || areApart(last, next)) {
        merged.add(next);
      } else if (order.compare(next.high(), last.high()) > 0) {
        merged.set(merged.size() - 1, new Span(last.low(), next.high()));
      }
    }
    unsorted.clear();

    sorted = joined(merged, most);
    if (merged.size() > most) {
      narrowestOpen = Arrays.stream(gapsOf(sorted)).min().orElse(narrowestOpen);
    }
  }

  boolean contains(Object value) {
    return covers(value, value);
  }

  List<Span> spans() {
    return sorted;
  }

  /** A cover of no more than so many ranges. */
  List<Span> spans(int count) {
    return joined(sorted, count);
  }

  /** Spares keys that come in rising order from being sorted. */
  private boolean followsClosely(Span span, Object low) {
    return order.compare(span.high(), low) < 0
        && KeyOrder.distance(span.high(), low) <= narrowestOpen;
  }

  private static double[] gapsOf(List<Span> spans) {
    return IntStream.range(0, spans.size() - 1)
        .mapToDouble(i -> KeyOrder.distance(spans.get(i).high(), spans.get(i + 1).low()))
        .toArray();
  }

  private boolean areApart(Span lower, Span higher) {
    return order.compare(lower.high(), higher.low()) < 0
        && !KeyOrder.areNeighbours(lower.high(), higher.low());
  }

  private boolean covers(Object low, Object high) {
    int first = 0;
    int last = sorted.size() - 1;
    while (first <= last) {
      int middle = (first + last) >>> 1;
      Span span = sorted.get(middle);
      if (order.compare(low, span.low()) < 0) {
        last = middle - 1;
      } else if (order.compare(low, span.high()) > 0) {
        first = middle + 1;
      } else {
        return low == high || order.compare(high, span.high()) <= 0;
      }
    }
    return false;
  }

  /** Keeps the widest gaps open. */
  private static List<Span> joined(List<Span> spans, int most) {
    if (spans.size() <= most) {
      return spans;
    }
    double[] gapAfter = gapsOf(spans);
    double narrowestOpen = Arrays.stream(gapAfter).sorted().toArray()[spans.size() - most];
    int[] ends =
        IntStream.concat(
                IntStream.range(0, gapAfter.length).filter(i -> gapAfter[i] > narrowestOpen),
                IntStream.range(0, gapAfter.length).filter(i -> gapAfter[i] == narrowestOpen))
            .limit(most - 1L)
            .sorted()
            .toArray();
    List<Span> joined = new ArrayList<>();
    int start = 0;
    for (int end : ends) {
      joined.add(new Span(spans.get(start).low(), spans.get(end).high()));
      start = end + 1;
    }
    joined.add(new Span(spans.get(start).low(), spans.get(spans.size() - 1).high()));
    return joined;
  }
}
