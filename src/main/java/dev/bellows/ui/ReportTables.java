package dev.bellows.ui;

import dev.bellows.catalyst.Bytes;
import dev.bellows.report.Advice;
import dev.bellows.report.Figures;
import dev.bellows.report.QueryReport;
import java.util.List;
import java.util.stream.Stream;

/** The two tables of the page. */
final class ReportTables {
  private final String root;

  ReportTables(String root) {
    this.root = root;
  }

  Html advice(List<Advice> advice) {
    if (advice.isEmpty()) {
      return Html.of("<p>No trap has cost more than a moment.</p>");
    }
    return Html.of(
        "<p class=\"aside\">Cost is the measured time of the work concerned, not a promised"
            + " saving.</p>%s",
        table(
            "bellows-advice",
            List.of("Advice", "Cost", "Query", "What happened", "Fix"),
            advice.stream().map(this::row)));
  }

  Html queries(List<QueryReport> queries) {
    if (queries.isEmpty()) {
      return Html.of("<p>No query has finished yet.</p>");
    }
    long scale =
        queries.stream()
            .flatMap(
                query -> Stream.of(query.bytesRead(), query.bytesShuffled(), query.bytesWritten()))
            .reduce(1L, Math::max);
    return table(
        "bellows-queries",
        List.of("ID", "Description", "Duration", "Bytes", "Decisions and shuffles"),
        queries.stream().map(query -> row(query, scale)));
  }

  private static Html table(String id, List<String> headings, Stream<Html> rows) {
    return Html.of(
        """
        <table id="%s" class="table table-bordered table-sm table-striped sortable">
        <thead><tr>%s</tr></thead><tbody>%s</tbody></table>
        """,
        id, Html.all(headings.stream().map(text -> Html.of("<th>%s</th>", text))), Html.all(rows));
  }

  private Html row(Advice advice) {
    return Html.of(
        """
        <tr><td class="tight"><strong>%s</strong></td>%s<td>%s %s</td>
        <td><strong>%s</strong>: %s.%s</td><td><pre>%s</pre></td></tr>
        """,
        advice.name(),
        time(advice.costMillis()),
        link(advice.executionId(), advice.executionId()),
        aside(advice.callSite()),
        advice.subject(),
        advice.reason(),
        aside(advice.evidence()),
        advice.fix());
  }

  private Html row(QueryReport query, long scale) {
    return Html.of(
        """
        <tr><td class="tight">%s</td><td>%s%s%s</td>%s
        <td class="tight" sorttable_customkey="%s"><div class="flow">%s%s%s</div></td>
        <td>%s%s</td></tr>
        """,
        query.executionId(),
        link(query.executionId(), query.description()),
        query.failed() ? Html.of(" %s", badge("failed")) : Html.NONE,
        query.description().endsWith(query.callSite()) ? Html.NONE : aside(query.callSite()),
        time(query.durationMillis()),
        query.bytesRead() + query.bytesShuffled() + query.bytesWritten(),
        bar("read", query.bytesRead(), scale),
        bar("shuffled", query.bytesShuffled(), scale),
        bar("written", query.bytesWritten(), scale),
        Html.all(query.decisions().stream().map(ReportTables::decision)),
        Html.all(query.shuffles().stream().map(ReportTables::shuffle)));
  }

  private static Html decision(QueryReport.Line line) {
    return Html.of(
        "<div>%s <strong>%s</strong>, %s: %s%s.</div>",
        badge(line.outcome()),
        line.rule(),
        line.subject(),
        line.reason(),
        line.evidence().isEmpty() ? "" : " (" + line.evidence() + ")");
  }

  private static Html shuffle(QueryReport.Shuffle shuffle) {
    return aside(
        "Shuffle for %s: %s, %s"
            .formatted(
                shuffle.operation(),
                Bytes.text(shuffle.bytes()),
                Figures.count(shuffle.rows(), "row")));
  }

  private static Html bar(String what, long bytes, long scale) {
    return Html.of(
        "<span>%1$s</span><div class=\"bar %1$s\" style=\"width: %2$s%%\"></div><span>%3$s</span>",
        what, (int) Math.ceil(100.0 * bytes / scale), bytes == 0 ? "" : Bytes.text(bytes));
  }

  private static Html badge(String outcome) {
    return Html.of("<span class=\"badge outcome\" data-outcome=\"%1$s\">%1$s</span>", outcome);
  }

  private static Html time(long millis) {
    return Html.of(
        "<td class=\"tight\" sorttable_customkey=\"%s\">%s</td>", millis, Figures.time(millis));
  }

  private static Html aside(String text) {
    return Html.of("<div class=\"aside\">%s</div>", text);
  }

  private Html link(long executionId, Object text) {
    return Html.of("<a href=\"%s/SQL/execution/?id=%s\">%s</a>", root, executionId, text);
  }
}
