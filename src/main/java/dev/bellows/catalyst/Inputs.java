package dev.bellows.catalyst;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import scala.math.BigInt;

/** Facts about what a plan reads. */
public final class Inputs {
  private Inputs() {}

  public static Optional<HadoopFsRelation> files(QueryPlan<?> operator) {
    return operator instanceof LogicalRelation table
            && table.relation() instanceof HadoopFsRelation files
        ? Optional.of(files)
        : Optional.empty();
  }

  /**
   * The stored size of all that the plan reads, or empty if a source has none. Spark's estimate of
   * the plan itself is no use here, since it multiplies the sides of a join.
   */
  public static OptionalLong bytes(LogicalPlan plan) {
    long total = 0;
    for (LogicalPlan source : sources(plan).toList()) {
      BigInt size = source.stats().sizeInBytes();
      if (!size.isValidLong() || size.toLong() >= source.conf().defaultSizeInBytes()) {
        return OptionalLong.empty();
      }
      total += Math.min(size.toLong(), Long.MAX_VALUE - total);
    }
    return OptionalLong.of(total);
  }

  private static Stream<LogicalPlan> sources(LogicalPlan plan) {
    return Trees.leaves(plan)
        .flatMap(
            leaf ->
                leaf instanceof LogicalQueryStage stage
                    ? sources(stage.logicalPlan())
                    : Stream.of(leaf));
  }
}
