package dev.bellows.write;

import dev.bellows.catalyst.ColumnSpread;
import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.FileContent;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.PassThroughNode;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.catalyst.UserChecks;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.HashExpression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Pmod;
import org.apache.spark.sql.catalyst.expressions.Remainder;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;

/** What is known about the work of a write's last stage, before it runs. */
enum Load {
  /** Each byte read costs about the same, and little. */
  LIGHT,
  /** Each byte read costs about the same. */
  EVEN,
  /** Most of the work may lie in a few neighbouring tasks, or in the user's own code. */
  UNKNOWN;

  static Load of(LogicalPlan query) {
    if (!isEven(query)) {
      return UNKNOWN;
    }
    boolean light =
        Trees.nodes(query)
            .flatMap(operator -> Scala.stream(operator.expressions()))
            .map(column -> column instanceof Alias alias ? alias.child() : column)
            .allMatch(value -> value instanceof SortOrder || SafeExpressions.neverFails(value));
    return light && Trees.nodes(query).noneMatch(Join.class::isInstance) ? LIGHT : EVEN;
  }

  /** Whether all that is read is written, from a format that is no less compact. */
  static boolean keepsItsSize(FinalWrite write) {
    LogicalPlan query = write.query();
    LogicalPlan scan = query instanceof Project project ? project.child() : query;
    return write.option("compression").isEmpty()
        && (scan == query || scan.outputSet().subsetOf(query.references()))
        && Source.at(scan)
            .filter(source -> source.onRows().isEmpty())
            .flatMap(source -> Inputs.files(source.leaf()))
            .filter(
                table ->
                    FileContent.isKnownFor(table)
                        || table.fileFormat().getClass() == write.files().fileFormat().getClass())
            .isPresent();
  }

  private static boolean isEven(LogicalPlan operator) {
    if (UserChecks.inOperator(operator) && !operator.children().isEmpty()) {
      return false;
    }
    if (operator instanceof LogicalQueryStage stage) {
      return isShuffled(stage) && !UserChecks.inOperator(stage.logicalPlan());
    }
    Optional<Source> source =
        Source.at(operator).filter(scan -> Inputs.files(scan.leaf()).isPresent());
    if (source.isPresent()) {
      return keepsEvenShare(source.get());
    }
    if (operator instanceof Join join) {
      // A broadcast side that drops rows is a filter whose reach is unknown.
      return !EquiKey.allOf(join).isEmpty()
          && (join.joinType().equals(LeftOuter$.MODULE$) || readsOnlyStages(join))
          && isEven(join.left())
          && (join.right() instanceof LogicalQueryStage || isEven(join.right()));
    }
    boolean spreadsEvenly =
        operator instanceof Project
            || operator instanceof Sort
            || operator instanceof PassThroughNode
            || (operator instanceof Union && readsLikeTables(operator))
            || ((operator instanceof Filter
                    || operator instanceof Aggregate
                    || operator instanceof Window)
                && readsOnlyStages(operator));
    return spreadsEvenly && Scala.stream(operator.children()).allMatch(Load::isEven);
  }

  private static boolean isShuffled(LogicalQueryStage stage) {
    return Trees.nodes(stage.physicalPlan()).anyMatch(ShuffleQueryStageExec.class::isInstance);
  }

  private static boolean readsOnlyStages(LogicalPlan plan) {
    return Trees.leaves(plan).allMatch(LogicalQueryStage.class::isInstance);
  }

  /** A byte of a wide table, of which few columns are read, costs less than one of a narrow one. */
  private static boolean readsLikeTables(LogicalPlan union) {
    return Trees.leaves(union).map(leaf -> leaf.schema().defaultSize()).distinct().count() == 1;
  }

  /** A filter on a column that is stored in order keeps all of a few tasks and none of the rest. */
  private static boolean keepsEvenShare(Source source) {
    List<Attribute> compared =
        source.onRows().stream()
            .flatMap(condition -> Trees.nodes(condition, node -> !hidesOrder(node)))
            .filter(Attribute.class::isInstance)
            .map(Attribute.class::cast)
            .distinct()
            .toList();
    return ColumnSpread.of(compared, source.scan()).stream().allMatch(ColumnSpread::mixed);
  }

  private static boolean hidesOrder(Expression node) {
    return node instanceof HashExpression
        || node instanceof Pmod
        || node instanceof Remainder
        || node instanceof IsNotNull;
  }
}
