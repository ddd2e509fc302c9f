package dev.bellows.catalyst;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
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

  /** The plan that a leaf stands for: that of a started stage, or of a cache not yet filled. */
  public static Optional<LogicalPlan> planBehind(LogicalPlan leaf) {
    if (leaf instanceof LogicalQueryStage stage) {
      return Optional.of(stage.logicalPlan());
    }
    if (!(leaf instanceof InMemoryRelation cache)
        || cache.cacheBuilder().isCachedColumnBuffersLoaded()) {
      return Optional.empty();
    }
    SparkPlan plan = cache.cachedPlan();
    return Scala.optional(
        (plan instanceof AdaptiveSparkPlanExec adaptive ? adaptive.inputPlan() : plan)
            .logicalLink());
  }

  /** Every operator of a plan, those behind its leaves included. */
  public static Stream<LogicalPlan> operators(LogicalPlan plan) {
    return Trees.nodes(plan)
        .flatMap(node -> planBehind(node).map(Inputs::operators).orElseGet(() -> Stream.of(node)));
  }

  private static boolean isSized(LogicalPlan source) {
    // Asked before filters are pushed down, such a source would plan a scan of all its data.
    if (source instanceof DataSourceV2Relation) {
      return false;
    }
    BigInt size = source.stats().sizeInBytes();
    return size.isValidLong() && size.toLong() < source.conf().defaultSizeInBytes();
  }

  private static Stream<LogicalPlan> sources(LogicalPlan plan) {
    return operators(plan).filter(operator -> operator.children().isEmpty());
  }
}
