package dev.bellows.catalyst;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DateType;

/**
 * The share of a Parquet table that a filter on a range keeps, taking values to be spread evenly
 * between the least and the greatest in its footers. It tells a week from a year.
 */
public final class RangeShare {
  private RangeShare() {}

  /** 1 where the footers say nothing. */
  static double keptBy(Filter filter) {
    Map<String, Span> wanted = new TreeMap<>();
    for (Expression conjunct : Expressions.conjuncts(filter.condition())) {
      if (conjunct instanceof BinaryComparison comparison
          && comparison.left() instanceof Attribute column
          && !StoredFiles.prunes(conjunct, filter.child())) {
        spanOf(comparison)
            .ifPresent(span -> wanted.merge(FileContent.folded(column.name()), span, Span::within));
      }
    }
    TableSample sample =
        wanted.isEmpty()
            ? null
            : TableSample.ofSpreadFiles(filter, List.copyOf(wanted.keySet())).orElse(null);
    if (sample == null) {
      return 1;
    }
    return wanted.entrySet().stream()
        .flatMap(
            range ->
                sample
                    .span(range.getKey())
                    .map(all -> range.getValue().within(all).length() / all.length())
                    .stream())
        .reduce(1.0, Math::min);
  }

  /** Whether a sample of a Parquet table's files holds only values in the range. */
  public static boolean keepsAll(LogicalPlan table, String column, Span range) {
    return TableSample.ofSpreadFiles(table, List.of(column))
        .flatMap(sample -> sample.span(column))
        .filter(stored -> range.covering(stored).equals(range))
        .isPresent();
  }

  private static Optional<Span> spanOf(BinaryComparison comparison) {
    if (!(comparison.right() instanceof Literal literal)
        || !(literal.value() instanceof Integer || literal.value() instanceof Long)) {
      return Optional.empty();
    }
    double value = ((Number) literal.value()).doubleValue();
    if (comparison instanceof GreaterThan || comparison instanceof GreaterThanOrEqual) {
      return Optional.of(new Span(value, Double.POSITIVE_INFINITY));
    }
    if (comparison instanceof LessThan || comparison instanceof LessThanOrEqual) {
      return Optional.of(new Span(Double.NEGATIVE_INFINITY, value));
    }
    // Days follow one another, whereas codes leave gaps.
    return literal.dataType() instanceof DateType
        ? Optional.of(new Span(value, value))
        : Optional.empty();
  }
}
