package dev.bellows.advice;

import static java.util.Comparator.comparingLong;

import dev.bellows.catalyst.Bytes;
import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.Stage;
import dev.bellows.rewrite.AdviceName;
import java.util.stream.Stream;

/** A stage has thousands of tiny tasks. */
final class TooManyTasks extends NamedTrap {
  private static final long MANY_TASKS = 2000;
  private static final long BRIEF_MILLIS = 200;
  private static final long GOOD_TASK_BYTES = 128 * Bytes.MIB;

  TooManyTasks() {
    super(AdviceName.TOO_MANY_TASKS);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    return query.stages().stream()
        .filter(stage -> stage.tasks() >= query.origin().many(MANY_TASKS))
        .filter(stage -> stage.taskMillis() / stage.tasks() < BRIEF_MILLIS)
        .filter(stage -> bytesIn(stage) / stage.tasks() < Bytes.MIB)
        .max(comparingLong(Stage::millis))
        .stream()
        .map(stage -> finding(query, stage));
  }

  private static Finding finding(FinishedQuery query, Stage stage) {
    long enough = Math.max(2L * query.taskSlots(), bytesIn(stage) / GOOD_TASK_BYTES);
    return new Finding(
        query.origin(),
        "stage over " + Names.ofData(query),
        "the tasks are so small that starting them is much of the work",
        "stage %d ran %s of %s and %s on average"
            .formatted(
                stage.id(),
                Figures.count(stage.tasks(), "task"),
                Figures.time(stage.taskMillis() / stage.tasks()),
                Bytes.text(bytesIn(stage) / stage.tasks())),
        "df.coalesce(" + enough + ")",
        stage.millis());
  }

  private static long bytesIn(Stage stage) {
    return stage.bytesRead() + stage.bytesFetched();
  }
}
