package dev.bellows.aggregate;

import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SparkLine;
import dev.bellows.catalyst.StoredFiles;
import dev.bellows.catalyst.Trees;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.optimizer.ColumnPruning;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import scala.Option;

/**
 * Totals that differ in their filters on one table, and so can share a pass over it.
 *
 * @param totals all in the columns of the first
 * @param table the position of that table
 */
record OnePass(List<Total> totals, int table) {
  /** Every row is tested once for each filter. */
  private static final int MAX_FILTERS = 16;

  /** More would pass the width at which Spark stops generating code. */
  private static final int MAX_CALLS = 32;

  /** For totals whose joins give the same result. Empty if one pass might read more. */
  static Optional<OnePass> of(List<Total> alike) {
    List<Total> totals = alike.stream().map(total -> total.onTablesOf(alike.get(0))).toList();
    List<OnePass> differing =
        IntStream.range(0, totals.get(0).tables().size())
            .mapToObj(table -> new OnePass(totals, table))
            .filter(pass -> pass.byFilter().size() > 1)
            .toList();
    return differing.size() == 1
            && differing.get(0).pays()
            && alike.stream()
                .allMatch(total -> StoredFiles.areSame(total.joins(), alike.get(0).joins()))
        ? Optional.of(differing.get(0))
        : Optional.empty();
  }

  boolean takesIn(LogicalPlan plan) {
    return totals.stream().anyMatch(total -> (LogicalPlan) total.aggregate() == plan);
  }

  /** One row, with the results of each total in turn. */
  LogicalPlan plan() {
    Map<Set<Expression>, Alias> flags = new LinkedHashMap<>();
    List<NamedExpression> results = new ArrayList<>();
    for (Total total : totals) {
      Alias flag =
          flags.computeIfAbsent(
              filterOf(total), first -> Expressions.named(ownTest(total), "wanted"));
      total.results().stream()
          .map(result -> (NamedExpression) onlyWhere(flag.toAttribute(), result))
          .forEach(results::add);
    }
    Total first = totals.get(0);
    List<LogicalPlan> inputs =
        IntStream.range(0, first.tables().size())
            .mapToObj(
                i ->
                    i == table
                        ? flagged(List.copyOf(flags.values()))
                        : filtered(first.tables().get(i), first.filters().get(i)))
            .toList();
    return ColumnPruning.apply(
        SparkLine.aggregate(List.of(), results, withTables(first.joins(), inputs.iterator())));
  }

  /** The columns by which the totals differ. */
  List<Expression> ownTests() {
    return totals.stream().map(this::ownTest).toList();
  }

  /**
   * A reader may skip other row groups for each filter, so each must need the same columns. It
   * skips them wrongly for NaN, and reads other partitions for each with no gain from sharing.
   */
  private boolean pays() {
    Collection<List<Total>> groups = byFilter().values();
    LogicalPlan source = totals.get(0).tables().get(table);
    return groups.size() <= MAX_FILTERS
        && totals.stream().mapToInt(total -> EarlySplit.callsOf(total.aggregate()).size()).sum()
            <= MAX_CALLS
        && groups.stream().map(this::columnsFor).distinct().count() == 1
        && totals.stream()
            .flatMap(total -> ownConjuncts(total).stream())
            .noneMatch(
                conjunct ->
                    StoredFiles.prunes(conjunct, source)
                        || !Trees.nodesOf(Attribute.class, conjunct)
                            .map(Attribute::dataType)
                            .allMatch(SafeExpressions::equalMeansIdentical));
  }

  private Set<ExprId> columnsFor(List<Total> group) {
    return group.stream()
        .flatMap(
            total -> Stream.concat(total.results().stream(), total.filters().get(table).stream()))
        .flatMap(value -> Trees.nodesOf(Attribute.class, value))
        .map(Attribute::exprId)
        .collect(toSet());
  }

  private Map<Set<Expression>, List<Total>> byFilter() {
    return totals.stream().collect(groupingBy(this::filterOf));
  }

  private Set<Expression> filterOf(Total total) {
    return total.filters().get(table).stream().map(Expression::canonicalized).collect(toSet());
  }

  private boolean isCommon(Expression conjunct) {
    return totals.stream().allMatch(total -> filterOf(total).contains(conjunct.canonicalized()));
  }

  private List<Expression> ownConjuncts(Total total) {
    return total.filters().get(table).stream().filter(not(this::isCommon)).toList();
  }

  private Expression ownTest(Total total) {
    List<Expression> own = ownConjuncts(total);
    return own.isEmpty() ? Literal.TrueLiteral() : Expressions.and(own);
  }

  /** The rows that any total wants, and for each filter a column that says whether it does. */
  private LogicalPlan flagged(List<Alias> flags) {
    Total first = totals.get(0);
    List<Expression> conjuncts =
        new ArrayList<>(first.filters().get(table).stream().filter(this::isCommon).toList());
    if (totals.stream().noneMatch(total -> ownConjuncts(total).isEmpty())) {
      conjuncts.add(flags.stream().map(Alias::child).reduce(Or::new).orElseThrow());
    }
    LogicalPlan rows = filtered(first.tables().get(table), conjuncts);
    return new Project(
        Scala.seq(
            Stream.<NamedExpression>concat(Scala.stream(rows.output()), flags.stream()).toList()),
        rows);
  }

  private static LogicalPlan filtered(LogicalPlan rows, List<Expression> conjuncts) {
    return conjuncts.isEmpty() ? rows : new Filter(Expressions.and(conjuncts), rows);
  }

  private static LogicalPlan withTables(LogicalPlan joins, Iterator<LogicalPlan> tables) {
    return joins instanceof Join
        ? joins.mapChildren(side -> withTables(side, tables))
        : tables.next();
  }

  /** Copies of one query have calls with the same id, so each gets a new one. */
  private static Expression onlyWhere(Attribute flag, Expression result) {
    return result instanceof AggregateExpression call
        ? new AggregateExpression(
            call.aggregateFunction(),
            call.mode(),
            false,
            Option.apply(flag),
            NamedExpression.newExprId())
        : result.mapChildren(part -> onlyWhere(flag, part));
  }
}
