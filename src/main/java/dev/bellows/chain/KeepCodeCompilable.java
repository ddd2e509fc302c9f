package dev.bellows.chain;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.TableSample;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CodegenSupport;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.execution.joins.ShuffledJoin;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Keeps large projections and filters out of a generated method of over 8,000 bytes, which the JIT
 * leaves to the interpreter.
 *
 * <pre>
 * Exchange(Project(30 CASE columns, scan))  =>  Exchange(CompilableStage(Project(...)))
 * </pre>
 *
 * Rows are unchanged: it is Spark's own fallback for a stage. It stops because the stage is then
 * under that node.
 */
public final class KeepCodeCompilable extends Rewrite<SparkPlan, SparkPlan> {
  static final Reason GUARDED =
      new Reason("the stage runs in small methods if its generated code is too large for the JIT");
  static final Reason USERS_LIMIT = new Reason("spark.sql.codegen.hugeMethodLimit is set");
  static final Reason MAY_FAIL =
      new Reason("a column that can fail would be computed for rows that generated code skips");

  /** Fewer operations than this do not make 8,000 bytes. */
  private static final int WORTH_MEASURING = 50;

  /** This many make well over 8,000 bytes, and may not compile at all. */
  private static final int SURELY_TOO_MANY = 1000;

  /** One operation on one row is worth this much of {@code spark.bellows.minBytes}. */
  private static final int BYTES_PER_OPERATION = 4;

  public KeepCodeCompilable() {
    super(RuleName.KeepCodeCompilable, SparkPlan.class);
  }

  @Override
  protected Outcome<SparkPlan> rewrite(SparkPlan top, Context<SparkPlan> context) {
    SQLConf conf = context.conf();
    SparkPlan parent = context.ancestors().stream().findFirst().orElse(null);
    if (!(top instanceof CodegenSupport)
        || !conf.wholeStageEnabled()
        || parent instanceof CompilableStageExec
        || (parent != null && fusesChildren(parent, conf))
        || Scala.optional(top.logicalLink()).filter(LogicalPlan::isStreaming).isPresent()) {
      return skipped();
    }
    List<SparkPlan> stage = stageOf(top, conf);
    long operations =
        stage.stream()
            .filter(node -> node instanceof ProjectExec || node instanceof FilterExec)
            .flatMap(Trees::expressions)
            .filter(node -> !node.children().isEmpty() && !(node instanceof Alias))
            .count();
    if (operations < WORTH_MEASURING || isBrief(stage, operations, context)) {
      return skipped();
    }
    String subject = "stage of " + operations + " operations";
    if (conf.contains(SQLConf.WHOLESTAGE_HUGE_METHOD_LIMIT().key())) {
      return declined(USERS_LIMIT, subject);
    }
    if (skipsFailingColumn(stage)) {
      return declined(MAY_FAIL, subject);
    }
    return applied(
        () -> new CompilableStageExec(top, operations >= SURELY_TOO_MANY), GUARDED, subject, "");
  }

  /** Whether measuring the code would take longer than interpreting it. */
  private static boolean isBrief(
      List<SparkPlan> stage, long operations, Context<SparkPlan> context) {
    long floor = context.settings().minBytes();
    LogicalPlan rows = Links.plan(stage.get(0)).orElse(null);
    if (rows == null
        || operations >= SURELY_TOO_MANY
        || Inputs.bytes(rows).orElse(floor) >= floor
        || Inputs.operators(rows).anyMatch(KeepCodeCompilable::mayAddRows)) {
      return false;
    }
    return Trees.leaves(rows)
        .findFirst()
        .flatMap(table -> TableSample.ofLargestFiles(table, List.of()))
        .filter(table -> table.rows() * (double) operations * BYTES_PER_OPERATION < (double) floor)
        .isPresent();
  }

  private static boolean mayAddRows(LogicalPlan operator) {
    return operator.children().size() > 1
        || operator instanceof Generate
        || operator instanceof Expand;
  }

  private static List<SparkPlan> stageOf(SparkPlan top, SQLConf conf) {
    if (!isGenerated(top, conf)) {
      return List.of();
    }
    List<SparkPlan> stage = new ArrayList<>(List.of(top));
    if (fusesChildren(top, conf)) {
      Scala.stream(top.children()).forEach(child -> stage.addAll(stageOf(child, conf)));
    }
    return stage;
  }

  private static boolean fusesChildren(SparkPlan node, SQLConf conf) {
    return !(node instanceof ShuffledJoin) && isGenerated(node, conf);
  }

  /** Spark's own test, which it keeps private. */
  private static boolean isGenerated(SparkPlan node, SQLConf conf) {
    return node instanceof CodegenSupport operator
        && operator.supportCodegen()
        && !WholeStageCodegenExec.isTooManyFields(conf, node.schema())
        && Scala.stream(node.children())
            .noneMatch(child -> WholeStageCodegenExec.isTooManyFields(conf, child.schema()))
        && Trees.expressions(node)
            .noneMatch(value -> value instanceof CodegenFallback && !value.children().isEmpty());
  }

  /**
   * Generated code computes a column where it is first used, so perhaps in one branch or only for
   * the rows that a join keeps. Operators on their own compute it for every row.
   */
  private static boolean skipsFailingColumn(List<SparkPlan> stage) {
    return stage.stream()
        .filter(ProjectExec.class::isInstance)
        .anyMatch(
            project ->
                Scala.stream(((ProjectExec) project).projectList())
                    .filter(column -> !EagerEvaluation.neverFails((Expression) column))
                    .anyMatch(column -> !isAlwaysComputed(column.exprId(), project, stage)));
  }

  private static boolean isAlwaysComputed(
      ExprId column, SparkPlan producer, List<SparkPlan> stage) {
    SparkPlan consumer =
        stage.stream()
            .filter(node -> node.children().exists(child -> child == producer))
            .findFirst()
            .orElse(null);
    if (consumer == null || consumer instanceof SortExec || consumer instanceof HashAggregateExec) {
      return true;
    }
    if (consumer instanceof ProjectExec project) {
      List<Expression> readers = Scala.list(project.expressions());
      return readers.stream().flatMap(Definitions::idsReadBy).filter(column::equals).count() > 1
          || (Scala.stream(project.output()).anyMatch(passed -> passed.exprId().equals(column))
              && isAlwaysComputed(column, project, stage));
    }
    // A filter computes the columns of its first predicate for every row.
    return consumer instanceof FilterExec filter
        && Expressions.conjuncts(filter.condition()).stream()
            .allMatch(conjunct -> Definitions.idsReadBy(conjunct).anyMatch(column::equals));
  }
}
