package dev.bellows.report;

import static java.util.Comparator.comparingLong;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.physical.RangePartitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeLike;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;

/** Names the operation behind each shuffle that a query wrote. */
final class Shuffles {
  private static final int MAX_SHUFFLES = 50;

  /** By part of an operator's name, so that a native engine's operators match too. */
  private static final List<Map.Entry<String, String>> OPERATIONS =
      List.of(
          Map.entry("Join", "join"),
          Map.entry("Aggregate", "aggregation"),
          Map.entry("Window", "window"),
          Map.entry("Limit", "limit"),
          Map.entry("Sort", "sort"));

  private Shuffles() {}

  /** The largest first. */
  static List<QueryReport.Shuffle> of(FinishedQuery query) {
    return query.stages().stream()
        .filter(stage -> stage.bytesShuffled() > 0)
        .sorted(comparingLong(Stage::bytesShuffled).reversed())
        .limit(MAX_SHUFFLES)
        .map(
            stage ->
                new QueryReport.Shuffle(
                    query.origin().redaction().apply(causeOf(stage, query.operators())),
                    stage.bytesShuffled(),
                    stage.rowsShuffled()))
        .toList();
  }

  private static String causeOf(Stage stage, Operators operators) {
    return operators
        .ofType(SparkPlan.class)
        .filter(operator -> wrote(stage, operator))
        .findFirst()
        .map(writer -> operation(writer, operators) + keysOf(writer))
        // It failed, adaptive execution dropped the shuffle, or an RDD under the query made it.
        .orElse("stage " + stage.id());
  }

  private static boolean wrote(Stage stage, SparkPlan operator) {
    return Scala.optional(operator.metrics().get("shuffleBytesWritten"))
        .filter(stage::moved)
        .isPresent();
  }

  private static String operation(SparkPlan writer, Operators operators) {
    if (!(writer instanceof ShuffleExchangeLike exchange)) {
      return nameOf(writer);
    }
    String origin = exchange.shuffleOrigin().toString();
    if (origin.startsWith("REPARTITION") || origin.startsWith("REBALANCE")) {
      return StringUtils.substringBefore(origin, "_").toLowerCase(Locale.ROOT);
    }
    return operators
        .above(writer)
        .filter(consumer -> !onlyPreparesInput(consumer, writer))
        .findFirst()
        .map(Shuffles::nameOf)
        .orElse("shuffle");
  }

  private static boolean onlyPreparesInput(SparkPlan consumer, SparkPlan exchange) {
    boolean byRange = exchange.outputPartitioning() instanceof RangePartitioning;
    return consumer instanceof BroadcastExchangeLike
        || (!byRange && nameOf(consumer).equals("sort"));
  }

  private static String nameOf(SparkPlan operator) {
    return OPERATIONS.stream()
        .filter(operation -> operator.nodeName().contains(operation.getKey()))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(operator.nodeName());
  }

  private static String keysOf(SparkPlan exchange) {
    String columns =
        exchange.outputPartitioning() instanceof Expression keys
            ? Expressions.columnNames(List.of(keys))
            : "";
    return columns.isEmpty() ? "" : " on " + columns;
  }
}
