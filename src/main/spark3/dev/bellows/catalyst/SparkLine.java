package dev.bellows.catalyst;

import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import scala.Function1;

/** Calls whose signatures differ between Spark 3 and Spark 4, as Spark 3 spells them. */
public final class SparkLine {
  private SparkLine() {}

  public static LogicalPlan localRelation(List<Attribute> output, List<InternalRow> rows) {
    return new LocalRelation(Scala.seq(output), Scala.seq(rows), false);
  }

  public static LogicalPlan aggregate(
      List<? extends Expression> groups, List<NamedExpression> results, LogicalPlan rows) {
    return new Aggregate(Scala.seq(groups), Scala.seq(results), rows);
  }

  public static boolean isCached(SparkSession session, LogicalPlan plan) {
    return session.sharedState().cacheManager().lookupCachedData(plan).isDefined();
  }

  /** Spark 3 has one analyzer. */
  public static boolean isComparingAnalyzers() {
    return false;
  }

  /** Spark 3 has no such hook. */
  public static void injectBeforeResolution(
      SparkSessionExtensions extensions, Function1<SparkSession, Rule<LogicalPlan>> rule) {}
}
