package dev.bellows.advice;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.SessionReport;
import dev.bellows.rewrite.AdviceName;
import java.util.ArrayList;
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
    List<LogicalPlan> operators = Trees.nodes(query.plans().optimizedPlan()).toList();
    // Each condition is the list of its nodes, its root first.
    List<List<Expression>> conditions = new ArrayList<>();
    for (LogicalPlan operator : operators) {
      if (operator instanceof Filter filter) {
        Expressions.conjuncts(filter.condition())
            .forEach(term -> conditions.add(Trees.nodes(term).toList()));
      }
    }
    if (conditions.isEmpty()) {
      return Stream.empty();
    }
    String data = Names.ofData(query);
    int shape =
        Objects.hash(
            query.origin().callSite(), data, shapeOf(operators, conditions), conditions.size());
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
            .mapToObj(i -> conditions.get(i).get(0))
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

  /**
   * Hashes the operators, the result's columns and the conditions. It leaves out literals, and
   * column ids, which differ each time that a query is built.
   */
  private static int shapeOf(List<LogicalPlan> operators, List<List<Expression>> conditions) {
    List<Object> marks = new ArrayList<>();
    operators.forEach(operator -> marks.add(operator.getClass()));
    Scala.<Attribute>list(operators.get(0).output()).forEach(column -> marks.add(column.name()));
    for (List<Expression> parts : conditions) {
      parts.forEach(
          part -> marks.add(part instanceof Attribute column ? column.name() : part.getClass()));
    }
    return marks.hashCode();
  }

  private static int hashOfLiterals(List<Expression> parts) {
    int hash = 0;
    for (Expression part : parts) {
      hash = 31 * hash + (part instanceof Literal ? part.hashCode() : 0);
    }
    return hash;
  }
}
