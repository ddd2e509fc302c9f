package dev.bellows.report;

import dev.bellows.catalyst.Scala;
import dev.bellows.rewrite.AdviceName;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.QueryRecord;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;

/** Turns a finished execution into a report and advice, and hands them to every outlet. */
final class Reporter {
  private final List<Trap> traps;
  private final List<Outlet> outlets;
  private final Guard guard;

  Reporter(List<Trap> traps, List<Outlet> outlets, Guard guard) {
    this.traps = traps;
    this.outlets = outlets;
    this.guard = guard;
  }

  void report(Execution execution, SparkListenerSQLExecutionEnd end) {
    Optional<QueryRecord> record =
        Optional.ofNullable(end.qe()).flatMap(plans -> Journal.of(plans.tracker()));
    if (end.qe() == null || (record.isEmpty() && execution.stages().isEmpty())) {
      return;
    }
    SparkSession session = end.qe().sparkSession();
    Optional<SessionReport> kept = SessionReport.of(session);
    ReportSettings settings = execution.settings(session);
    if (kept.isEmpty() || !settings.enabled()) {
      execution.stages().forEach(this::passOver);
      return;
    }
    // Asking a failed query for its plan could make Spark plan it again.
    boolean failed = end.executionFailure().isDefined();
    Redaction redaction = Redaction.of(session);
    String callSite =
        execution
            .callSite()
            .or(() -> failed ? Optional.empty() : CallSites.near(end.qe().optimizedPlan()))
            .orElse("");
    QueryOrigin origin =
        new QueryOrigin(
            kept.get(),
            record.map(QueryRecord::id).orElseGet(Journal::nextQueryId),
            end.executionId(),
            redaction.apply(callSite),
            settings,
            redaction);
    record.ifPresent(
        decided -> {
          decided.ranAs(origin.executionId());
          decided.ranFrom(origin.callSite());
        });
    FinishedQuery query =
        new FinishedQuery(
            origin,
            end.qe(),
            Scala.optional(end.executionName()).orElse(""),
            TimeUnit.NANOSECONDS.toMillis(end.duration()),
            new Operators(
                failed ? List.of() : List.of(end.qe().executedPlan()), execution.stages()),
            execution.stages());
    QueryReport report =
        summarize(
            query,
            execution.description(),
            failed,
            record.map(QueryRecord::decisions).orElse(List.of()));
    origin.session().add(report);
    show(outlet -> outlet.show(report));
    advise(query, !failed && !execution.isStreaming());
  }

  void passOver(Stage stage) {
    traps.forEach(trap -> trap.passOver(stage));
  }

  void ask(Function<Trap, Stream<Finding>> question) {
    for (Trap trap : traps) {
      guard.run(
          trap.name().name(),
          () -> question.apply(trap).forEach(finding -> file(trap.name(), finding)));
    }
  }

  private void advise(FinishedQuery query, boolean inspectable) {
    ask(
        trap -> {
          if (inspectable && query.origin().settings().advice().contains(trap.name())) {
            return trap.inspect(query);
          }
          query.stages().forEach(trap::passOver);
          return Stream.empty();
        });
  }

  private void file(AdviceName name, Finding finding) {
    finding
        .origin()
        .session()
        .add(name, finding)
        .ifPresent(update -> show(outlet -> outlet.show(update.advice(), update.isNew())));
  }

  private void show(Consumer<Outlet> showing) {
    for (Outlet outlet : outlets) {
      guard.run(outlet.getClass().getSimpleName(), () -> showing.accept(outlet));
    }
  }

  private static QueryReport summarize(
      FinishedQuery query, String description, boolean failed, List<Decision> decisions) {
    QueryOrigin origin = query.origin();
    return new QueryReport(
        origin.queryId(),
        origin.executionId(),
        origin.redaction().apply(description),
        origin.callSite(),
        failed,
        query.millis(),
        query.total(Stage::bytesRead),
        query.total(Stage::bytesShuffled),
        query.total(Stage::bytesWritten),
        decisions.stream().map(made -> QueryReport.Line.of(made, origin.redaction())).toList(),
        Shuffles.of(query));
  }
}
