package dev.bellows.report;

/** Where a query came from, and under what settings. It keeps neither session nor plan alive. */
public record QueryOrigin(
    SessionReport session,
    long queryId,
    long executionId,
    String callSite,
    ReportSettings settings,
    Redaction redaction) {

  /** How many times fewer files, tasks or rows count as many when floors are lifted. */
  private static final int TINY_DATA_SCALE = 20;

  /** A floor on bytes or time, which {@code minBytes=0} lifts. */
  public long floor(long amount) {
    return settings.minBytes() == 0 ? 0 : amount;
  }

  /** A count that is part of what makes a trap, so that {@code minBytes=0} only lowers it. */
  public long many(long count) {
    return settings.minBytes() == 0 ? count / TINY_DATA_SCALE : count;
  }
}
