package dev.bellows.catalyst;

import java.util.stream.IntStream;
import org.apache.spark.sql.execution.SparkPlan;

/** Copies operators whose constructors differ by Spark line. */
public final class Copies {
  private Copies() {}

  public static SparkPlan with(SparkPlan operator, int position, Object argument) {
    Object[] arguments =
        IntStream.range(0, operator.productArity()).mapToObj(operator::productElement).toArray();
    arguments[position] = argument;
    return operator.makeCopy(arguments);
  }
}
