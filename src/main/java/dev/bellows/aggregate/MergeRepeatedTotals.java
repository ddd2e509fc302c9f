package dev.bellows.aggregate;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.skipped;
import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.bellows.catalyst.Copies;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CreateStruct;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.plans.Cross$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import scala.Option;

/**
 * Computes in one pass the totals that a query takes of the same tables under different filters,
 * whether they are cross-joined or are the scalar subqueries of one projection.
 *
 * <pre>
 * Join(Aggregate(sum(v), Filter(a, t)), Aggregate(sum(v), Filter(b, t)))
 *   =>  Aggregate(sum(v) FILTER (a), sum(v) FILTER (b), Filter(a OR b, t))
 * </pre>
 *
 * Rows are unchanged: each total is one row, and each function takes in the rows that it did. It
 * stops because the functions then have a {@code FILTER}.
 */
public final class MergeRepeatedTotals extends Rewrite<LogicalPlan, LogicalPlan> {
  static final Reason MERGED =
      new Reason("totals under different filters are computed in one pass");

  /** Comparing filters takes time with the square of their number. */
  private static final int MAX_TOTALS = 64;

  /** The position of {@code exprId}, in a constructor that differs by Spark line. */
  private static final int SUBQUERY_ID = 2;

  public MergeRepeatedTotals() {
    super(RuleName.MergeRepeatedTotals, LogicalPlan.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(LogicalPlan node, Context<LogicalPlan> context) {
    List<LogicalPlan> plans =
        isCrossJoin(node) ? crossJoined(node) : subqueriesOf(node, context.root());
    if (plans.size() < 2
        || plans.size() > MAX_TOTALS
        || (isCrossJoin(node) && !plans.stream().allMatch(Total::isOneRow))) {
      return skipped();
    }
    List<OnePass> passes =
        plans.stream()
            .filter(plan -> Inputs.knownBytes(plan) >= context.settings().minBytes())
            .flatMap(plan -> Total.of(plan).stream())
            .collect(
                groupingBy(total -> total.joins().canonicalized(), LinkedHashMap::new, toList()))
            .values()
            .stream()
            .flatMap(alike -> OnePass.of(alike).stream())
            .toList();
    if (passes.isEmpty()) {
      return skipped();
    }
    return applied(
        () -> isCrossJoin(node) ? joined(node, plans, passes) : withSubqueriesShared(node, passes),
        MERGED,
        "filters on "
            + Expressions.columnNames(
                passes.stream().flatMap(pass -> pass.ownTests().stream()).toList()),
        "%s totals".formatted(passes.stream().mapToInt(pass -> pass.totals().size()).sum()));
  }

  private static boolean isCrossJoin(LogicalPlan node) {
    return node instanceof Join join
        && join.joinType() instanceof InnerLike
        && join.condition().isEmpty()
        && join.hint().equals(JoinHint.NONE());
  }

  private static List<LogicalPlan> crossJoined(LogicalPlan node) {
    return Trees.nodes(node, MergeRepeatedTotals::isCrossJoin)
        .flatMap(join -> Scala.stream(join.children()))
        .filter(not(MergeRepeatedTotals::isCrossJoin))
        .toList();
  }

  /**
   * Not those of a filter, which a reader may use. Nor where other operators have subqueries, since
   * Spark may share these with them.
   */
  private static List<LogicalPlan> subqueriesOf(LogicalPlan node, LogicalPlan root) {
    if (!(node instanceof Project)
        || !node.containsPattern(TreePattern.SCALAR_SUBQUERY())
        || scalarSubqueries(node).anyMatch(ScalarSubquery::isCorrelated)
        || Trees.nodes(root)
            .anyMatch(other -> other != node && scalarSubqueries(other).findAny().isPresent())) {
      return List.of();
    }
    List<LogicalPlan> plans = scalarSubqueries(node).map(ScalarSubquery::plan).distinct().toList();
    // Results are told apart by their ids, which two uses of one view may share.
    return plans.stream().map(MergeRepeatedTotals::resultOf).distinct().count() == plans.size()
        ? plans
        : List.of();
  }

  private static Stream<ScalarSubquery> scalarSubqueries(LogicalPlan node) {
    return Trees.expressions(node)
        .filter(ScalarSubquery.class::isInstance)
        .map(ScalarSubquery.class::cast);
  }

  private static LogicalPlan joined(
      LogicalPlan join, List<LogicalPlan> sides, List<OnePass> passes) {

    Stream<LogicalPlan> others =
        sides.stream().filter(side -> passes.stream().noneMatch(pass -> pass.takesIn(side)));
    return new Project(
        Scala.seq(Scala.<NamedExpression>list(join.output())),
        Stream.concat(passes.stream().map(OnePass::plan), others)
            .reduce(
                (left, right) ->
                    new Join(left, right, Cross$.MODULE$, Option.empty(), JoinHint.NONE()))
            .orElseThrow());
  }

  /** Each subquery takes a field of the same row, which Spark computes once. */
  private static LogicalPlan withSubqueriesShared(LogicalPlan node, List<OnePass> passes) {
    Map<ExprId, Expression> fields = new HashMap<>();
    for (OnePass pass : passes) {
      LogicalPlan all = pass.plan();
      List<Attribute> results = Scala.list(all.output());
      Alias row = Expressions.named(CreateStruct.create(Scala.seq(results)), "totals");
      Expression model =
          scalarSubqueries(node)
              .findFirst()
              .orElseThrow()
              .withNewPlan(new Project(Scala.seqOf(row), all));
      // Adaptive execution finds a subquery's plan by its id.
      Expression shared = Copies.with(model, SUBQUERY_ID, NamedExpression.newExprId());
      for (int i = 0; i < results.size(); i++) {
        fields.put(results.get(i).exprId(), new GetStructField(shared, i, Option.empty()));
      }
    }
    return node.transformExpressionsUp(
        Scala.everywhere(
            value ->
                value instanceof ScalarSubquery subquery
                    ? fields.getOrDefault(resultOf(subquery.plan()), value)
                    : value));
  }

  private static ExprId resultOf(LogicalPlan subquery) {
    return subquery.output().head().exprId();
  }
}
