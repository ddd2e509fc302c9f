package dev.bellows.advice;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.Stage;
import dev.bellows.rewrite.AdviceName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.execution.DeserializeToObjectExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.GenerateExec;
import org.apache.spark.sql.execution.LimitExec;
import org.apache.spark.sql.execution.MapElementsExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SerializeFromObjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import org.apache.spark.sql.execution.python.EvalPythonExec;

/** A large sort whose order is not used, or of which only the top is read. */
final class GlobalSort extends NamedTrap {
  private static final long MANY_ROWS = 1_000_000;

  private static final Set<Class<?>> ORDER_BLIND =
      Set.of(Count.class, Sum.class, Min.class, Max.class, Average.class);

  private static final Set<Class<?>> ROW_BY_ROW =
      Set.of(
          ProjectExec.class,
          FilterExec.class,
          GenerateExec.class,
          UnionExec.class,
          DeserializeToObjectExec.class,
          MapElementsExec.class,
          SerializeFromObjectExec.class);

  GlobalSort() {
    super(AdviceName.GLOBAL_SORT);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    return query
        .operators()
        .ofType(SortExec.class)
        .filter(sort -> sort.global() && query.ran(sort))
        .flatMap(sort -> inspect(query, sort).stream());
  }

  private static Optional<Finding> inspect(FinishedQuery query, SortExec sort) {
    Optional<SparkPlan> exchange =
        query
            .operators()
            .ofType(SparkPlan.class)
            .filter(ShuffleExchangeLike.class::isInstance)
            .filter(shuffle -> query.operators().above(shuffle).limit(1).anyMatch(sort::equals))
            .findFirst();
    long rows =
        exchange
            .map(shuffle -> query.metric(shuffle, "shuffleRecordsWritten"))
            .orElseGet(() -> query.stagesOf(sort).mapToLong(Stage::rowsIn).sum());
    Optional<SparkPlan> reader =
        query.operators().above(sort).dropWhile(GlobalSort::passesOrderOn).findFirst();
    boolean topOnly = reader.filter(LimitExec.class::isInstance).isPresent();
    boolean unused = reader.filter(GlobalSort::discardsOrder).isPresent();
    if (rows < query.origin().floor(MANY_ROWS) || !(topOnly || unused)) {
      return Optional.empty();
    }
    List<Expression> order = Scala.list(sort.sortOrder());
    String orderBy = Names.quoted(order);
    return Optional.of(
        new Finding(
            query.origin(),
            "sort by " + Expressions.columnNames(order),
            topOnly
                ? "every row is sorted and only the first are read; with the limit right after the"
                    + " sort, Spark keeps only those"
                : "a later step discards the order; sort last, or not at all",
            Figures.count(rows, "row") + " sorted",
            topOnly
                ? "df.orderBy(" + orderBy + ").limit(n)"
                : "df = df  # without .orderBy(" + orderBy + ")",
            query.millisOf(exchange.orElse(sort))));
  }

  /** A row id or a seeded random value is a use of the order. */
  private static boolean passesOrderOn(SparkPlan operator) {
    return (ROW_BY_ROW.contains(operator.getClass()) || operator instanceof EvalPythonExec)
        && Trees.expressions(operator).allMatch(Expression::deterministic);
  }

  /** Shuffling everything into one partition is how people write one sorted file. */
  private static boolean discardsOrder(SparkPlan operator) {
    if (operator instanceof BaseAggregateExec aggregate) {
      return Scala.stream(aggregate.aggregateExpressions())
          .allMatch(call -> ORDER_BLIND.contains(call.aggregateFunction().getClass()));
    }
    return operator instanceof ShuffleExchangeLike shuffle && shuffle.numPartitions() > 1;
  }
}
