package dev.bellows.report;

import dev.bellows.catalyst.Scala;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.sql.execution.ColumnarToRowTransition;
import org.apache.spark.sql.execution.InputAdapter;
import org.apache.spark.sql.execution.RowToColumnarTransition;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec;

/** The operators of a finished query, through its stages, subqueries and the caches it filled. */
public final class Operators {
  private final List<SparkPlan> all = new ArrayList<>();
  private final IdentityHashMap<SparkPlan, SparkPlan> consumers = new IdentityHashMap<>();

  Operators(List<SparkPlan> roots, List<Stage> stages) {
    Deque<SparkPlan> waiting = new ArrayDeque<>(roots);
    while (!waiting.isEmpty()) {
      SparkPlan operator = waiting.remove();
      all.add(operator);
      for (SparkPlan input : inputsOf(operator, stages)) {
        if (consumers.putIfAbsent(input, operator) == null) {
          waiting.add(input);
        }
      }
    }
  }

  public <N> Stream<N> ofType(Class<N> type) {
    // Every trap asks this of every query, mostly in vain, and a loop is the cheapest way to say
    // no.
    List<N> found = new ArrayList<>();
    for (SparkPlan operator : all) {
      if (type.isInstance(operator)) {
        found.add(type.cast(operator));
      }
    }
    return found.stream();
  }

  /** The operators that read a table, a file, an RDD or a cache. */
  public Stream<SparkPlan> sources() {
    return all.stream().filter(operator -> operator.children().isEmpty() && !isWrapper(operator));
  }

  /** The operators that the rows go on to, nearest first. */
  public Stream<SparkPlan> above(SparkPlan operator) {
    return Stream.iterate(consumers.get(operator), Objects::nonNull, consumers::get)
        .filter(consumer -> !isWrapper(consumer));
  }

  /** Whether this query computed the cache that the scan reads. */
  public boolean filled(InMemoryTableScanExec scan) {
    return consumers.containsKey(scan.relation().cachedPlan());
  }

  private static List<SparkPlan> inputsOf(SparkPlan operator, List<Stage> stages) {
    if (operator instanceof AdaptiveSparkPlanExec adaptive) {
      return List.of(adaptive.executedPlan());
    }
    if (operator instanceof QueryStageExec stage) {
      return List.of(stage.plan());
    }
    if (operator instanceof InMemoryTableScanExec scan) {
      SparkPlan cached = scan.relation().cachedPlan();
      return wasRun(cached, stages) ? List.of(cached) : List.of();
    }
    List<SparkPlan> inputs = Scala.list(operator.children());
    inputs.addAll(Scala.list(operator.subqueries()));
    return inputs;
  }

  /** Looks no deeper than the next cache, so that a long line of caches is not walked. */
  private static boolean wasRun(SparkPlan operator, List<Stage> stages) {
    return stages.stream().anyMatch(stage -> stage.ran(operator))
        || (!(operator instanceof InMemoryTableScanExec)
            && inputsOf(operator, stages).stream().anyMatch(input -> wasRun(input, stages)));
  }

  private static boolean isWrapper(SparkPlan operator) {
    return operator instanceof AdaptiveSparkPlanExec
        || operator instanceof QueryStageExec
        || operator instanceof AQEShuffleReadExec
        || operator instanceof WholeStageCodegenExec
        || operator instanceof InputAdapter
        || operator instanceof ColumnarToRowTransition
        || operator instanceof RowToColumnarTransition;
  }
}
