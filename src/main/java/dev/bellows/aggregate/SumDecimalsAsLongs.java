package dev.bellows.aggregate;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;
import static java.util.function.Predicate.not;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.QueryEngine;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SideSize;
import dev.bellows.catalyst.Tag;
import dev.bellows.catalyst.UserChecks;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Partial$;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.aggregate.AggUtils;
import org.apache.spark.sql.execution.aggregate.HashAggregateExec;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;

/**
 * Sums and averages decimals in longs. Spark does so only up to eight digits, and past them makes
 * several {@code BigDecimal} objects for each row.
 *
 * <pre>
 * HashAggregate(sum(price * (1 - discount)))  =>  HashAggregate(sum_as_longs(...))
 * </pre>
 *
 * Rows are unchanged: the arithmetic is exact, and the last step is Spark's own. It stops because
 * the result is not a sum of Spark's.
 */
public final class SumDecimalsAsLongs extends Rewrite<SparkPlan, HashAggregateExec> {
  static final Reason AS_LONGS = new Reason("decimals are added up as whole numbers");
  static final Reason TOO_WIDE =
      new Reason("Spark would generate no code for so many partial results");

  /** The part of the floor that filters must leave, to repay compiling the longer code. */
  private static final double LEAST_KEPT = 1.0 / 32;

  private static final Tag<Boolean> MANY_ROWS = new Tag<>("manyDecimals");

  public SumDecimalsAsLongs() {
    super(RuleName.SumDecimalsAsLongs, HashAggregateExec.class);
  }

  @Override
  protected Outcome<SparkPlan> rewrite(HashAggregateExec total, Context<SparkPlan> context) {
    if (!(total.child() instanceof HashAggregateExec partial)
        || !areOneAggregate(total, partial)
        || Scala.stream(partial.aggregateExpressions()).noneMatch(SumDecimalsAsLongs::isWideTotal)
        || QueryEngine.of(context.session()) != QueryEngine.SPARK
        || Links.plan(total).filter(rows -> hasManyRows(rows, context)).isEmpty()) {
      return skipped();
    }
    List<AggregateExpression> before = Scala.list(partial.aggregateExpressions());
    List<AggregateExpression> after =
        before.stream().map(call -> asLongs(call, partial.child())).toList();
    if (after.equals(before)) {
      return skipped();
    }
    String subject =
        "totals of "
            + Expressions.columnNames(before.stream().filter(not(after::contains)).toList());
    if (UserChecks.inOperator(partial) || UserChecks.inOperator(partial.child())) {
      return declined(Reason.USER_CHECK, subject);
    }
    List<Expression> keys =
        Scala.stream(partial.groupingExpressions()).map(Expression.class::cast).toList();
    SparkPlan result =
        AggUtils.planAggregateWithoutDistinct(
                partial.groupingExpressions(),
                Scala.seq(after),
                total.resultExpressions(),
                supplying(Stream.concat(keys.stream(), after.stream()).toList(), partial.child()))
            .head();
    if (WholeStageCodegenExec.isTooManyFields(context.conf(), result.children().head().schema())) {
      return declined(TOO_WIDE, subject);
    }
    result.copyTagsFrom(total);
    result.children().head().copyTagsFrom(partial);
    return applied(() -> result, AS_LONGS, subject, "");
  }

  /** The first guess stands, so that copies which start at different times can still be shared. */
  private static boolean hasManyRows(LogicalPlan aggregate, Context<SparkPlan> context) {
    double floor = (double) context.settings().minBytes();
    return MANY_ROWS.remembered(
        aggregate,
        () -> {
          SideSize size = context.sizeOf(aggregate);
          return size.read() >= floor && size.read() * size.share() >= floor * LEAST_KEPT;
        });
  }

  /** An aggregate with {@code DISTINCT} has more steps. */
  private static boolean areOneAggregate(HashAggregateExec total, HashAggregateExec partial) {
    List<ExprId> results =
        Scala.stream(total.aggregateExpressions()).map(AggregateExpression::resultId).toList();
    return !total.isStreaming()
        && partial.requiredChildDistributionExpressions().isEmpty()
        && Scala.stream(partial.aggregateExpressions())
            .filter(call -> call.mode().equals(Partial$.MODULE$) && !call.isDistinct())
            .map(AggregateExpression::resultId)
            .toList()
            .equals(results);
  }

  /** A projection passes on the operands of a formula, in place of a result that is not read. */
  private static SparkPlan supplying(List<Expression> readers, SparkPlan rows) {
    AttributeSet needed = Expressions.references(readers);
    if (!(rows instanceof ProjectExec project) || needed.subsetOf(rows.outputSet())) {
      return rows;
    }
    List<NamedExpression> columns =
        Stream.<NamedExpression>concat(
                Scala.stream(project.projectList()),
                Scala.stream(project.child().output()).filter(not(rows.outputSet()::contains)))
            .filter(needed::contains)
            .toList();
    SparkPlan result = new ProjectExec(Scala.seq(columns), project.child());
    result.copyTagsFrom(project);
    return result;
  }

  private static boolean isWideTotal(AggregateExpression call) {
    AggregateFunction function = call.aggregateFunction();
    return (function instanceof Sum || function instanceof Average)
        && function.aggBufferAttributes().head().dataType() instanceof DecimalType total
        && total.precision() > Decimal.MAX_LONG_DIGITS();
  }

  private static AggregateExpression asLongs(AggregateExpression call, SparkPlan rows) {
    if (!isWideTotal(call)) {
      return call;
    }
    AggregateFunction function = call.aggregateFunction();
    Expression input = function.children().head();
    // Under a FILTER, Spark evaluates the input again for each part of the buffer.
    boolean isRepeated = call.filter().isDefined() && !(input instanceof Attribute);
    // An average whose total overflows has a result that depends on Spark's plan.
    boolean mayOverflow = function instanceof Average && Halves.mayOverflow(function);
    if (isRepeated || mayOverflow) {
      return call;
    }
    var original =
        (DeclarativeAggregate)
            function.withNewChildren(Scala.seqOf(new Literal(null, input.dataType())));
    Expression formula =
        rows instanceof ProjectExec project && call.filter().isEmpty()
            ? Expressions.inlined(input, project.projectList())
            : input;
    return Unscaled.inputsFor(input, formula)
        .map(
            inputs ->
                new AggregateExpression(
                    new LongSum(original, inputs),
                    call.mode(),
                    false,
                    call.filter(),
                    call.resultId()))
        .orElse(call);
  }
}
