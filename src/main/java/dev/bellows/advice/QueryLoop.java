package dev.bellows.advice;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Trees;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.SessionReport;
import dev.bellows.rewrite.AdviceName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.collections4.map.LRUMap;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Many queries differ only in a literal of a filter. */
final class QueryLoop extends NamedTrap {
  private static final int MANY_QUERIES = 10;

  private record Loop(SessionReport session, int shape) {}

  private final Repeats repeats = new Repeats();

  /** A hash of the literals in each condition of a loop's latest query; no value is kept. */
  private final Map<Loop, List<Integer>> latestLiterals = new LRUMap<>(Repeats.MAX_KINDS, 16);

  QueryLoop() {
    super(AdviceName.QUERY_LOOP);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    LogicalPlan plan = query.plans().optimizedPlan();
    List<Expression> conditions =
        Trees.nodesOf(Filter.class, plan)
            .flatMap(filter -> Expressions.conjuncts(filter.condition()).stream())
            .toList();
    if (conditions.isEmpty()) {
      return Stream.empty();
    }
    String data = Names.ofData(query);
    int shape = Objects.hash(query.origin().callSite(), data, shapeOf(plan), conditions.size());
    List<Integer> literals = conditions.stream().map(QueryLoop::hashOfLiterals).toList();
    List<Integer> earlier = latestLiterals.put(new Loop(query.origin().session(), shape), literals);
    if (literals.equals(earlier)) {
      return Stream.empty();
    }
    Repeats.Tally tally = repeats.add(query, shape, 0, query.millis());
    if (earlier == null || tally.runs() < MANY_QUERIES) {
      return Stream.empty();
    }
    List<Expression> varied =
        IntStream.range(0, conditions.size())
            .filter(i -> !literals.get(i).equals(earlier.get(i)))
            .mapToObj(conditions::get)
            .toList();
    String columns = Names.quoted(varied);
    return Stream.of(
        new Finding(
            query.origin(),
            "filters on " + Expressions.columnNames(varied) + " of " + data,
            "many queries differ only in a literal; one query can handle every value",
            tally.evidence(),
            FileWrite.allOf(query).findAny().isPresent()
                ? "df.write.partitionBy(" + columns + ").parquet(path)"
                : "df.groupBy(" + columns + ").agg(...)",
            tally.newMillis(MANY_QUERIES)));
  }

  /** Leaves out literals and column ids, which differ each time that a query is built. */
  private static int shapeOf(LogicalPlan plan) {
    int hash = 0;
    for (LogicalPlan operator : Trees.nodes(plan).toList()) {
      hash = 31 * hash + operator.getClass().hashCode();
      for (Expression part : Trees.expressions(operator).toList()) {
        Object mark = part instanceof Attribute column ? column.name() : part.getClass();
        hash = 31 * hash + mark.hashCode();
      }
    }
    return hash;
  }

  private static int hashOfLiterals(Expression condition) {
    return Trees.nodesOf(Literal.class, condition).toList().hashCode();
  }
}
