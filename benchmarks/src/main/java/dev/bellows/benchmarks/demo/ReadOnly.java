package dev.bellows.benchmarks.demo;

import dev.bellows.benchmarks.UserError;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.CallMethodViaReflection;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ScriptTransformation;

/** Refuses SQL that could change anything. */
final class ReadOnly {
  private ReadOnly() {}

  /**
   * Accepts a statement only if Spark's grammar for queries gives it the same plan as the grammar
   * for all statements. Unlike a list of commands, that holds for statements that Spark adds later.
   * It must precede analysis, which already runs some statements.
   */
  static void requireQuery(SparkSession spark, String sql) {
    ParserInterface parser = spark.sessionState().sqlParser();
    LogicalPlan statement;
    try {
      statement = parser.parsePlan(sql);
    } catch (ParseException e) {
      throw new UserError("The SQL file must hold one valid query: " + ErrorLine.of(e));
    }
    // The query grammar takes no closing semicolon, so the text is tried up to each one.
    boolean isQuery =
        IntStream.rangeClosed(0, sql.length())
            .filter(end -> end == sql.length() || sql.charAt(end) == ';')
            .anyMatch(end -> parsesAsQuery(sql.substring(0, end), statement, parser));
    if (!isQuery) {
      throw new UserError(
          "Only a query that reads is run; this statement could write or change something.");
    }
  }

  /** Refuses the two ways in which a query can run code that might write. */
  static void requireNoOutsideCode(Dataset<Row> query) {
    LogicalPlan plan = query.queryExecution().analyzed();
    if (runsOutsideCode(plan) || plan.subqueriesAll().exists(ReadOnly::runsOutsideCode)) {
      throw new UserError(
          "Only a query that reads is run; TRANSFORM, reflect and java_method could write.");
    }
  }

  private static boolean parsesAsQuery(String sql, LogicalPlan statement, ParserInterface parser) {
    try {
      // The query grammar may stop early, as in FROM t INSERT INTO ..., so parsing is not enough.
      return parser.parseQuery(sql).map(Object::getClass).equals(statement.map(Object::getClass));
    } catch (ParseException e) {
      return false;
    }
  }

  private static boolean runsOutsideCode(LogicalPlan plan) {
    return plan.exists(
        node ->
            node instanceof ScriptTransformation
                || node.expressions()
                    .exists(root -> root.exists(CallMethodViaReflection.class::isInstance)));
  }
}
