package dev.bellows.catalyst;

import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import scala.Function1;

/** Calls whose signatures differ between Spark 3 and Spark 4, as Spark 4 spells them. */
public final class SparkLine {
  private SparkLine() {}

  public static LogicalPlan localRelation(List<Attribute> output, List<InternalRow> rows) {
    return new LocalRelation(Scala.seq(output), Scala.seq(rows), false, scala.Option.empty());
  }

  public static LogicalPlan aggregate(
      List<? extends Expression> groups, List<NamedExpression> results, LogicalPlan rows) {
    return new Aggregate(Scala.seq(groups), Scala.seq(results), rows, scala.Option.empty());
  }

  public static boolean isCached(SparkSession session, LogicalPlan plan) {
    return session
        .sharedState()
        .cacheManager()
        .lookupCachedData((org.apache.spark.sql.classic.SparkSession) session, plan)
        .isDefined();
  }

  /** Whether Spark, as it does in its test mode, will compare this analysis with a second one. */
  public static boolean isComparingAnalyzers() {
    return AnalysisContext.get().getSinglePassResolverBridgeState().isDefined();
  }

  /** Runs the rule before any name is resolved. */
  public static void injectBeforeResolution(
      SparkSessionExtensions extensions, Function1<SparkSession, Rule<LogicalPlan>> rule) {
    extensions.injectHintResolutionRule(rule);
  }
}
