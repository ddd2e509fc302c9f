package dev.bellows.benchmarks.jobs;

import dev.bellows.benchmarks.UserError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The benchmark jobs, by the names that {@code -Djobs} takes. */
public final class Jobs {
  private static final Map<String, Job> BY_NAME = new LinkedHashMap<>();

  static {
    BY_NAME.put("monthly-totals", new MonthlyTotals());
    BY_NAME.put("with-column", new WithColumnLoop(1_000));

    BY_NAME.put("cast-and-rename", new CastAndRename(300));
    BY_NAME.put("case-30", new CaseColumns(30));
    BY_NAME.put("case-300", new CaseColumns(300));
    BY_NAME.put("windows", new AlternatingWindows());
    BY_NAME.put("recode", new RecodeThenFilter(10));
    FilterJobs.addTo(BY_NAME);
    JoinJobs.addTo(BY_NAME);
    WriteJobs.addTo(BY_NAME);
  }

  private Jobs() {}

  public static List<String> names() {
    return List.copyOf(BY_NAME.keySet());
  }

  public static Job named(String name) {
    if (!BY_NAME.containsKey(name)) {
      throw new UserError(
          "There is no job '%s'. The jobs are %s.".formatted(name, String.join(", ", names())));
    }
    return BY_NAME.get(name);
  }
}
