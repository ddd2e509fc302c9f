package dev.bellows.catalyst;

import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.execution.SampleExec;

/** Finds what depends on a row's partition and its position there. */
public final class RowPlacement {
  private RowPlacement() {}

  /**
   * True for samples and for what Spark marks non-deterministic: random values, row and partition
   * ids, and {@code input_file_name()}.
   */
  public static boolean matters(QueryPlan<?> operator) {
    return operator instanceof Sample
        || operator instanceof SampleExec
        || Scala.stream(operator.expressions()).anyMatch(expression -> !expression.deterministic());
  }
}
