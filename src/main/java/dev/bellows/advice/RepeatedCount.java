package dev.bellows.advice;

import dev.bellows.catalyst.Trees;
import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.rewrite.AdviceName;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** The same data is counted again and again. */
final class RepeatedCount extends NamedTrap {
  private static final int AGAIN_AND_AGAIN = 3;

  private final Repeats repeats = new Repeats();

  RepeatedCount() {
    super(AdviceName.REPEATED_COUNT);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    LogicalPlan plan = query.plans().optimizedPlan();
    if (!isCount(plan)) {
      return Stream.empty();
    }
    long rows = query.operators().sources().mapToLong(query::rowsOut).sum();
    Repeats.Tally tally = repeats.add(query, plan.semanticHash(), rows, query.millis());
    if (tally.runs() < AGAIN_AND_AGAIN) {
      return Stream.empty();
    }
    return Stream.of(
        new Finding(
            query.origin(),
            "count of " + Names.ofData(query),
            "each count runs the whole query again; keep the number",
            tally.evidence() + ", each reading " + Figures.count(rows, "row"),
            "n = df.count()  # once, then use n",
            tally.newMillis(AGAIN_AND_AGAIN)));
  }

  private static boolean isCount(LogicalPlan plan) {
    return plan instanceof Aggregate aggregate
        && aggregate.groupingExpressions().isEmpty()
        && Trees.expressions(aggregate)
            .filter(AggregateFunction.class::isInstance)
            .allMatch(Count.class::isInstance);
  }
}
