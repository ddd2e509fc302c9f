package dev.bellows.join;

import java.util.stream.IntStream;
import org.apache.spark.sql.execution.SparkPlan;

/** Copies operators whose constructors differ by Spark line. */
final class Copies {
  private Copies() {}

  static SparkPlan with(SparkPlan operator, int position, Object argument) {
    Object[] arguments =
        IntStream.range(0, operator.productArity()).mapToObj(operator::productElement).toArray();
    arguments[position] = argument;
    return operator.makeCopy(arguments);
  }
}
