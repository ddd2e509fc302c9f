package dev.bellows.pipelines;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * A program as a tree of operations. All of them give the same four columns, so any part can stand
 * in for the whole, which is how a failing program shrinks.
 *
 * @param seed decides the operation's details
 */
record Pipeline(Operation operation, int seed, List<Pipeline> inputs) {
  static Pipeline random(Dice dice, int operations) {
    Operation operation = operations == 0 ? Operation.TABLE : Operation.weighted(dice);
    List<Pipeline> inputs = new ArrayList<>();
    int left = operations - 1;
    for (int i = operation.inputs(); i > 0; i--) {
      int size = i == 1 ? left : dice.below(left + 1);
      inputs.add(random(dice, size));
      left -= size;
    }
    return new Pipeline(operation, dice.below(1_000_000), inputs);
  }

  Dataset<Row> on(SparkSession spark) {
    List<Dataset<Row>> frames = inputs.stream().map(input -> input.on(spark)).toList();
    return operation.apply(spark, new Dice(seed), frames);
  }

  /** Every program that lacks one operation of this one, the smallest first. */
  Stream<Pipeline> smaller() {
    return Stream.concat(
        inputs.stream(),
        IntStream.range(0, inputs.size())
            .boxed()
            .flatMap(i -> inputs.get(i).smaller().map(input -> withInput(i, input))));
  }

  private Pipeline withInput(int position, Pipeline input) {
    List<Pipeline> changed = new ArrayList<>(inputs);
    changed.set(position, input);
    return new Pipeline(operation, seed, changed);
  }

  @Override
  public String toString() {
    return operation
        + ":"
        + seed
        + inputs.stream().map(Pipeline::toString).collect(joining(", ", "(", ")"));
  }
}
