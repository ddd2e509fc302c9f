package dev.bellows.catalyst;

/** Whole numbers, dates or times; both ends are included. */
public record Span(double low, double high) {
  Span within(Span other) {
    return new Span(Math.max(low, other.low), Math.min(high, other.high));
  }

  Span covering(Span other) {
    return new Span(Math.min(low, other.low), Math.max(high, other.high));
  }

  public double length() {
    return Math.max(0, high - low + 1);
  }
}
