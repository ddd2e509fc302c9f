package dev.bellows.report;

import dev.bellows.rewrite.Decision;
import java.util.List;

/**
 * What one execution did. The components of these records are the fields in event logs: add to
 * them, and never rename or retype one.
 */
public record QueryReport(
    long queryId,
    long executionId,
    String description,
    String callSite,
    boolean failed,
    long durationMillis,
    long bytesRead,
    long bytesShuffled,
    long bytesWritten,
    List<Line> decisions,
    List<Shuffle> shuffles) {

  /** A decision as it is shown. */
  public record Line(String rule, String outcome, String subject, String reason, String evidence) {
    static Line of(Decision decision, Redaction redaction) {
      return new Line(
          decision.rule().name(),
          decision.kind().text(),
          redaction.apply(decision.subject()),
          decision.reason(),
          redaction.apply(decision.evidence()));
    }
  }

  /** A shuffle that was written, and the operation that needed it. */
  public record Shuffle(String operation, long bytes, long rows) {}
}
