package dev.bellows.filter;
import dev.bellows.rewrite.Context;

import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.AwaitExec;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;

/** Puts one join's filters into the plan, or holds back the stages that will get them. */
record KeyFilters(List<Landing> landings, SparkPlan join, Context<SparkPlan> context) {
  static boolean haveUseAt(Landing landing, SparkPlan join) {
    return dropsRows(landing, join) || PrunedScan.canUse(landing.leaf(), landing.value());
  }

  /** Right before a hash join, only the test of a plain number is quicker than the join itself. */
  private static boolean dropsRows(Landing landing, SparkPlan join) {
    if (landing.leaf() instanceof FileSourceScanExec scan
        && PrunedScan.isOnPartitions(scan, landing.value())) {
      return false;
    }
    return join instanceof BroadcastNestedLoopJoinExec
        || (landing.leaf() instanceof FileSourceScanExec
            && landing.value() instanceof Attribute
            && CodeGenerator.isPrimitiveType(landing.value().dataType()))
        || landing.path().stream()
            .anyMatch(
                node ->
                    node instanceof Exchange
                        || node instanceof BaseJoinExec
                        || node instanceof BaseAggregateExec);
  }

  SparkPlan applied() {
    return edited(join);
  }

  private SparkPlan edited(SparkPlan node) {
    SparkPlan result = node.mapChildren(this::edited);
    for (Landing landing : landings) {
      if (landing.leaf() == node && PrunedScan.canUse(node, landing.value()) && isReady(landing)) {
        result = PrunedScan.of(result, landing.value(), keysFor(landing));
      }
    }
    for (Landing landing : landings) {
      if (landing.node() == node && dropsRows(landing, join) && isReady(landing)) {
        result = new FilterExec(mayMatch(landing), result);
      } else if (landing.isInStageOf(node) && !isReady(landing)) {
        result = AwaitExec.holding(result, landing.key().source(), join, context.root());
      }
    }
    return result;
  }

  private static boolean isReady(Landing landing) {
    return FinishedSide.of(landing.key().source()).isPresent();
  }

  private KeySet keysFor(Landing landing) {
    SparkPlan source = landing.key().source();
    List<KeyBounds> wanted =
        landings.stream()
            .map(Landing::key)
            .filter(key -> key.source() == source)
            .map(JoinKey::bounds)
            .toList();
    return requireNonNull(
        FinishedSide.of(source).orElseThrow().read(wanted).get(landing.key().bounds()));
  }

  private Expression mayMatch(Landing landing) {
    return new MayMatch(
        landing.value(),
        new MayMatch.Probe(
            keysFor(landing), !landing.wholeGroups(), context.session().sparkContext().longAccumulator()));
  }
}
