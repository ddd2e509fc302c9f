package dev.bellows.join;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;
import org.apache.spark.sql.execution.CoalesceExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.exchange.Exchange;

/** Tells whether a join's shuffle is what spreads the work over the cores. */
final class Parallelism {
  private Parallelism() {}

  static boolean dependsOnShuffle(LogicalPlan largeSide, Context<SparkPlan> context) {
    List<SparkPlan> restOfStage =
        context.ancestors().stream().takeWhile(node -> !(node instanceof Exchange)).toList();
    // Without the shuffle, a later coalesce would reach all the way down to the scan.
    if (restOfStage.stream().anyMatch(CoalesceExec.class::isInstance)) {
      return true;
    }
    boolean costly = restOfStage.stream().anyMatch(UserChecks::inOperator);
    int cores = context.session().sparkContext().defaultParallelism();
    return Trees.nodes(largeSide).anyMatch(node -> isNarrow(node, cores, costly));
  }

  private static boolean isNarrow(LogicalPlan node, int cores, boolean costlyWorkFollows) {
    if (node instanceof Repartition repartition) {
      return repartition.numPartitions() < cores;
    }
    if (node instanceof Range range) {
      return range.numSlices().exists(slices -> (int) slices < cores);
    }
    return Inputs.files(node)
        .filter(files -> isNarrow(files, cores, costlyWorkFollows))
        .isPresent();
  }

  /** A file that Spark splits may still be one row group, which matters before costly work. */
  private static boolean isNarrow(HadoopFsRelation files, int cores, boolean costlyWorkFollows) {
    // A catalog lists its partitions only on demand, and a table that has them has many files.
    if (!files.partitionSchema().isEmpty()) {
      return false;
    }
    String[] paths = files.inputFiles();
    return paths.length > 0
        && paths.length < cores
        && (costlyWorkFollows
            || !files
                .fileFormat()
                .isSplitable(files.sparkSession(), files.options(), new Path(paths[0])));
  }
}
