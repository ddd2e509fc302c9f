package dev.bellows.advice;

import static java.util.Comparator.comparingLong;

import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.Operators;
import dev.bellows.report.Stage;
import dev.bellows.rewrite.AdviceName;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.execution.CoalesceExec;
import org.apache.spark.sql.execution.window.WindowExec;

/** A long stage has too few partitions for the cores. */
final class LowParallelism extends NamedTrap {
  private static final long SLOW_MILLIS = 1000;
  private static final long MANY_ROWS = 200_000;

  /** So slow that it matters however few the rows are. */
  private static final long VERY_SLOW_MILLIS = 30_000;

  LowParallelism() {
    super(AdviceName.LOW_PARALLELISM);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    List<Stage> slow = query.stages().stream().filter(stage -> isSlow(query, stage)).toList();
    if (slow.isEmpty()) {
      return Stream.empty();
    }
    int slots = query.taskSlots();
    return slow.stream()
        .filter(stage -> 2 * partitionsAlongside(query, stage) <= slots)
        .max(comparingLong(Stage::millis))
        .stream()
        .map(
            stage ->
                new Finding(
                    query.origin(),
                    "stage over " + Names.ofData(query),
                    "there are too few partitions to keep the cores busy",
                    "stage %d ran %s as %s, with room for %d"
                        .formatted(
                            stage.id(),
                            Figures.count(stage.rowsIn(), "row"),
                            Figures.count(stage.tasks(), "task"),
                            slots),
                    fix(query, stage, slots),
                    stage.millis()));
  }

  /** By task time as well, since a stage may have spent its time waiting for a core. */
  private static boolean isSlow(FinishedQuery query, Stage stage) {
    long millis = Math.min(stage.millis(), stage.taskMillis());
    return millis >= VERY_SLOW_MILLIS
        || (millis >= query.origin().floor(SLOW_MILLIS)
            && stage.rowsIn() >= query.origin().many(MANY_ROWS));
  }

  /** Counts the stage's own, and those of stages that ran for at least half of its time. */
  private static long partitionsAlongside(FinishedQuery query, Stage stage) {
    return query.stages().stream()
        .filter(
            other ->
                2
                        * (Math.min(stage.endMillis(), other.endMillis())
                            - Math.max(stage.startMillis(), other.startMillis()))
                    >= stage.millis())
        .mapToLong(Stage::partitions)
        .sum();
  }

  private static String fix(FinishedQuery query, Stage stage, int slots) {
    Operators operators = query.operators();
    if (stage.bytesFetched() > 0
        && operators
            .ofType(WindowExec.class)
            .anyMatch(window -> window.partitionSpec().isEmpty())) {
      return "Window.partitionBy(key).orderBy(...)";
    }
    boolean coalesced = operators.ofType(CoalesceExec.class).findAny().isPresent();
    return "df.repartition(" + 2 * slots + ")" + (coalesced ? "  # in place of coalesce" : "");
  }
}
