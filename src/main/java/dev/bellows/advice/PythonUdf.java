package dev.bellows.advice;

import static java.util.stream.Collectors.joining;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Scala;
import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.Stage;
import dev.bellows.rewrite.AdviceName;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.PythonUDF;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.python.EvalPythonExec;

/** Many rows pass through a Python UDF. */
final class PythonUdf extends NamedTrap {
  private static final long MANY_ROWS = 100_000;

  PythonUdf() {
    super(AdviceName.PYTHON_UDF);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    List<SparkPlan> calls =
        query
            .operators()
            .ofType(EvalPythonExec.class)
            .map(SparkPlan.class::cast)
            .filter(query::ran)
            .filter(call -> rows(query, call) >= query.origin().floor(MANY_ROWS))
            .toList();
    if (calls.isEmpty()) {
      return Stream.empty();
    }
    String names =
        calls.stream()
            .flatMap(call -> Scala.stream(((EvalPythonExec) call).udfs()))
            .map(PythonUDF::name)
            .distinct()
            .collect(joining(", "));
    long rows = calls.stream().mapToLong(call -> rows(query, call)).sum();
    long bytes = calls.stream().mapToLong(call -> query.metric(call, "pythonDataSent")).sum();
    return Stream.of(
        new Finding(
            query.origin(),
            "Python UDF " + names,
            "every row is copied to a Python process and back, and Spark cannot optimize the"
                + " function; prefer built-in functions",
            Figures.count(rows, "row") + " and " + Bytes.text(bytes) + " sent to Python",
            "df.withColumn(\"c\", F.upper(\"c\"))  # the built-in function that does the same",
            Stage.elapsedMillis(calls.stream().flatMap(query::stagesOf))));
  }

  private static long rows(FinishedQuery query, SparkPlan call) {
    return query.metric(call, "pythonNumRowsReceived");
  }
}
