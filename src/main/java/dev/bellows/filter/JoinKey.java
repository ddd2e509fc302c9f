package dev.bellows.filter;

import dev.bellows.catalyst.Scala;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.sql.execution.adaptive.ExchangeQueryStageExec;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.types.DataType;

/**
 * A value of the side to be filtered, and the exchange of the other side that says which values can
 * match.
 *
 * @param source an exchange, or the stage that it has become
 * @param bounds in terms of the source's columns
 */
record JoinKey(Expression target, SparkPlan source, KeyBounds bounds) {
  private static final long HASH_SEED = 42;

  static List<JoinKey> allOf(BaseJoinExec join, Hand filtered) {
    SparkPlan large = filtered.of((SparkPlan) join);
    SparkPlan small = filtered.other().of((SparkPlan) join);
    if (join instanceof BroadcastNestedLoopJoinExec) {
      return isBroadcast(small) && join.condition().isDefined()
          ? ranges(join.condition().get(), large, small)
          : List.of();
    }
    List<Expression> targets = new ArrayList<>();
    List<Expression> values = new ArrayList<>();
    for (int i = 0; i < filtered.keys(join).size(); i++) {
      Expression target = filtered.keys(join).get(i);
      Expression value = filtered.other().keys(join).get(i);
      if (KeyOrder.isKnownFor(target.dataType())
          && target.dataType().equals(value.dataType())
          && Comparison.isSafeValueOf(target, large)
          && Comparison.isSafeValueOf(value, small)) {
        targets.add(target);
        values.add(value);
      }
    }
    // Each column may take every value, and few of their combinations occur.
    if (targets.size() > 1) {
      targets.add(hashOf(targets));
      values.add(hashOf(values));
    }
    return IntStream.range(0, targets.size())
        .boxed()
        .flatMap(i -> traced(targets.get(i), new Descent.Step(small, values.get(i))))
        .toList();
  }

  static Expression hashOf(List<Expression> values) {
    return new XxHash64(Scala.seq(values), HASH_SEED);
  }

  static boolean isBroadcast(SparkPlan source) {
    return source instanceof BroadcastExchangeExec || source instanceof BroadcastQueryStageExec;
  }

  /** The exchanges that hold every value which reaches the join, nearest first. */
  private static Stream<JoinKey> traced(Expression target, Descent.Step side) {
    List<JoinKey> found = new ArrayList<>();
    Deque<Descent.Step> waiting = new ArrayDeque<>(List.of(side));
    while (!waiting.isEmpty()) {
      Descent.Step step = waiting.remove();
      SparkPlan node = step.input();
      if (node instanceof Exchange || node instanceof ExchangeQueryStageExec) {
        found.add(new JoinKey(target, node, KeyBounds.equalTo(step.key())));
      }
      if (!(node instanceof UnionExec)) {
        waiting.addAll(Descent.below(node, step.key()));
      }
    }
    return found.stream();
  }

  private static List<JoinKey> ranges(Expression condition, SparkPlan large, SparkPlan small) {
    Map<Expression, KeyBounds> byTarget = new LinkedHashMap<>();
    for (Comparison comparison : Comparison.impliedBy(condition)) {
      DataType type = comparison.lesser().dataType();
      if (comparison.relates(small, large)) {
        byTarget.merge(
            comparison.greater(),
            new KeyBounds(type, comparison.lesser(), null),
            (known, added) -> new KeyBounds(type, added.low(), known.high()));
      } else if (comparison.relates(large, small)) {
        byTarget.merge(
            comparison.lesser(),
            new KeyBounds(type, null, comparison.greater()),
            (known, added) -> new KeyBounds(type, known.low(), added.high()));
      }
    }
    return byTarget.entrySet().stream()
        .map(entry -> new JoinKey(entry.getKey(), small, entry.getValue()))
        .toList();
  }
}
