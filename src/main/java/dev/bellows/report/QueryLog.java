package dev.bellows.report;

import static java.util.stream.Collectors.joining;

import dev.bellows.catalyst.Bytes;
import dev.bellows.rewrite.AdviceName;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs one line for each query on which a rule decided, and one for each piece of advice. */
final class QueryLog implements Outlet {
  private static final Logger LOG = LoggerFactory.getLogger(QueryLog.class);

  /** A column's name may hold a line break, or a terminal's escape character. */
  private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]+");

  @Override
  public void show(QueryReport query) {
    if (!query.decisions().isEmpty() && LOG.isInfoEnabled()) {
      String shuffled =
          query.shuffles().isEmpty() ? "" : "; shuffled " + Bytes.text(query.bytesShuffled());
      log(
          query.executionId(),
          query.callSite(),
          query.decisions().stream().map(QueryLog::text).collect(joining("; ")) + shuffled);
    }
  }

  @Override
  public void show(Advice advice, boolean isNew) {
    if (isNew) {
      QueryReport.Line line =
          new QueryReport.Line(
              advice.name(),
              AdviceName.GROUP,
              advice.subject(),
              advice.reason(),
              advice.evidence());
      log(advice.executionId(), advice.callSite(), text(line) + " Fix: " + advice.fix());
    }
  }

  private static void log(long executionId, String callSite, String text) {
    String line = (callSite.isEmpty() ? "" : " (" + callSite + ")") + ": " + text;
    LOG.info("Bellows, execution {}{}", executionId, CONTROLS.matcher(line).replaceAll(" "));
  }

  private static String text(QueryReport.Line line) {
    return "%s %s (%s): %s%s"
        .formatted(
            line.rule(),
            line.outcome(),
            line.subject(),
            line.reason(),
            line.evidence().isEmpty() ? "" : " [" + line.evidence() + "]");
  }
}
