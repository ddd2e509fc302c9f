package dev.bellows.advice;

import dev.bellows.report.Figures;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.SessionReport;
import java.util.Map;
import org.apache.commons.collections4.map.LRUMap;

/** Counts how often each session does the same work, for the latest kinds of work. */
final class Repeats {
  static final int MAX_KINDS = 1000;

  /** The runs of one kind of work so far. */
  record Tally(long runs, long millis, long latestMillis) {
    /** What the latest run adds to the cost: the runs that were borne in silence count at once. */
    long newMillis(int firstRunSpokenOf) {
      return runs == firstRunSpokenOf ? millis : latestMillis;
    }

    String evidence() {
      return Figures.count(runs, "run") + " took " + Figures.time(millis);
    }
  }

  private record Work(SessionReport session, int planHash, long detail) {}

  private final Map<Work, Tally> tallies = new LRUMap<>(MAX_KINDS, 16);

  /**
   * @param detail tells apart runs of the same plan, such as over data that has changed
   */
  Tally add(FinishedQuery query, int planHash, long detail, long millis) {
    return tallies.merge(
        new Work(query.origin().session(), planHash, detail),
        new Tally(1, millis, millis),
        (earlier, latest) -> new Tally(earlier.runs + 1, earlier.millis + millis, millis));
  }
}
