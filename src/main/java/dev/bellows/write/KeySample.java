package dev.bellows.write;

import dev.bellows.catalyst.Scala;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.CommandExecutionMode;

/**
 * How a write's partition values are spread over its tasks, seen in the first rows of a few tasks.
 *
 * @param valuesPerTask the mean number of values that a sampled task met
 * @param values the number of values that they met between them
 */
record KeySample(int tasks, int sampledTasks, double valuesPerTask, long values) {
  private static final int MIN_SAMPLED_TASKS = 2;
  private static final int MAX_SAMPLED_TASKS = 8;
  private static final int ROWS_PER_TASK = 50_000;

  /** Runs one small job, which reads only the columns that the keys and filters need. */
  static KeySample take(LogicalPlan query, List<Attribute> keys, SparkSession session) {
    Project keysOnly = new Project(Scala.<NamedExpression>seq(keys), query);
    JavaRDD<InternalRow> rows =
        session
            .sessionState()
            .executePlan(keysOnly, CommandExecutionMode.SKIP())
            .toRdd()
            .toJavaRDD();
    int tasks = rows.getNumPartitions();
    if (tasks < MIN_SAMPLED_TASKS) {
      return new KeySample(tasks, 0, 0, 0);
    }
    int oneWave = Math.max(MIN_SAMPLED_TASKS, session.sparkContext().defaultParallelism());
    int sampled = Math.min(tasks, Math.min(oneWave, MAX_SAMPLED_TASKS));
    int[] evenlySpaced = IntStream.range(0, sampled).map(i -> i * tasks / sampled).toArray();
    List<Integer>[] seen = rows.mapPartitions(new DistinctHashes()).collectPartitions(evenlySpaced);
    return new KeySample(
        tasks,
        sampled,
        Arrays.stream(seen).mapToInt(List::size).average().orElseThrow(),
        Arrays.stream(seen).flatMap(List::stream).distinct().count());
  }

  /** Whether different tasks meet the same values, so that each writes its own file for them. */
  boolean isScattered() {
    return valuesPerTask > 1 && valuesPerTask * sampledTasks >= 1.25 * values;
  }

  /** The files that a shuffle would save, if all tasks are like the sampled ones. */
  long surplusFiles() {
    return Math.round(valuesPerTask * (tasks - 1));
  }

  /** Hashes, so that no value leaves its executor. */
  private static final class DistinctHashes
      implements FlatMapFunction<Iterator<InternalRow>, Integer> {
    private static final long serialVersionUID = 1;

    @Override
    public Iterator<Integer> call(Iterator<InternalRow> rows) {
      Set<Integer> hashes = new HashSet<>();
      try {
        for (int i = 0; i < ROWS_PER_TASK && rows.hasNext(); i++) {
          hashes.add(rows.next().hashCode());
        }
      } catch (Exception badRowOrFile) {
        // The write itself meets the same error, and reports it as stock Spark does.
        hashes.clear();
      }
      return hashes.iterator();
    }
  }
}
