package dev.bellows.advice;

import dev.bellows.report.Trap;
import java.util.List;

/** Every trap that Bellows names and cannot fix. */
public final class Traps {
  private Traps() {}

  /** Some remember earlier queries, so each context has its own. */
  public static List<Trap> all() {
    return List.of(
        new PythonUdf(),
        new JoinKeyTypes(),
        new UnusedCache(),
        new MissingCache(),
        new LargeCollect(),
        new RepeatedCount(),
        new QueryLoop(),
        new GlobalSort(),
        new PartitionCardinality(),
        new NoPartitionPruning(),
        new LowParallelism(),
        new TooManyTasks(),
        new SmallInputFiles(),
        new TextOutput());
  }
}
