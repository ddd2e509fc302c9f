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
    return sources(plan).allMatch(Inputs::isSized)
        ? OptionalLong.of(knownBytes(plan))
        : OptionalLong.empty();
  }

  /** The same over only those sources that have a size. */
  public static long knownBytes(LogicalPlan plan) {
    // As doubles, the sum cannot overflow.
    return (long)
        sources(plan)
            .filter(Inputs::isSized)
            .mapToDouble(source -> source.stats().sizeInBytes().toDouble())
            .sum();
  }

  private static boolean isSized(LogicalPlan source) {
    BigInt size = source.stats().sizeInBytes();
    return size.isValidLong() && size.toLong() < source.conf().defaultSizeInBytes();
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
