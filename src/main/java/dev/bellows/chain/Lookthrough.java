package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.execution.command.DataWritingCommand;

/** Tells whether analyzing an operator makes Spark look at the steps beneath its input. */
final class Lookthrough {
  private Lookthrough() {}

  static boolean isNeeded(LogicalPlan operator, SparkSession session) {
    return keepsOrRewritesItsInput(operator)
        || (Chains.hasSubquery(operator) && !operator.subqueries().isEmpty())
        || mayBeSelfJoin(operator)
        || (operator.childrenResolved()
            && (readsMetadata(operator) || readsEarlierColumn(operator, session)));
  }

  /** Views, MERGE and the like. A write only runs its query. */
  private static boolean keepsOrRewritesItsInput(LogicalPlan operator) {
    return operator instanceof Command
        && !(operator instanceof DataWritingCommand
            || operator instanceof V2WriteCommand
            || operator instanceof V2CreateTableAsSelectPlan);
  }

  /**
   * Spark renews the ids in one side of a self-join, step by step. Sources are compared by schema
   * since Spark may have renewed theirs already.
   */
  private static boolean mayBeSelfJoin(LogicalPlan operator) {
    if (operator.children().size() < 2) {
      return false;
    }
    Set<List<Object>> seen = new HashSet<>();
    for (LogicalPlan child : Scala.<LogicalPlan>list(operator.children())) {
      Set<List<Object>> sources =
          Trees.leaves(child)
              .filter(LogicalPlan::resolved)
              .map(leaf -> List.<Object>of(leaf.getClass(), storedColumns(leaf)))
              .collect(Collectors.toSet());
      if (!sources.stream().allMatch(seen::add)) {
        return true;
      }
    }
    return false;
  }

  /** One side may have gained a metadata column. */
  private static List<String> storedColumns(LogicalPlan leaf) {
    return Scala.stream(leaf.output())
        .filter(column -> !column.metadata().contains("__metadata_col"))
        .map(Attribute::name)
        .toList();
  }

  private static boolean readsMetadata(LogicalPlan operator) {
    Set<ExprId> metadata =
        Scala.stream(operator.children())
            .flatMap(child -> Scala.stream(child.metadataOutput()))
            .map(Attribute::exprId)
            .collect(Collectors.toSet());
    return !metadata.isEmpty()
        && Trees.expressions(operator)
            .anyMatch(
                node ->
                    node instanceof AttributeReference column
                        && metadata.contains(column.exprId())
                        && !operator.inputSet().contains(column));
  }

  /** These three operators may use a column that an earlier step dropped or renamed. */
  private static boolean readsEarlierColumn(LogicalPlan operator, SparkSession session) {
    return (operator instanceof Filter
            || operator instanceof Sort
            || operator instanceof RepartitionByExpression)
        && Trees.expressions(operator)
            .anyMatch(node -> isMissing(node, operator.children().head(), session));
  }

  private static boolean isMissing(Expression node, LogicalPlan input, SparkSession session) {
    if (node instanceof UnresolvedAttribute name) {
      try {
        return input.resolve(name.nameParts(), session.sessionState().conf().resolver()).isEmpty();
      } catch (Exception ambiguousOrNoSuchField) {
        return true;
      }
    }
    return node instanceof AttributeReference column && !input.outputSet().contains(column);
  }
}
