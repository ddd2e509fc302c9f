package dev.bellows.ui;

import dev.bellows.report.Advice;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.spark.ui.SparkUITab;

/** The page of the tab: advice, then queries. */
final class ReportPage extends HtmlPage {
  static final int QUERIES_PER_PAGE = 100;

  /** Colours that read on Spark's light and dark themes alike. */
  private static final String STYLE =
      """
      <style>
      .bellows td { overflow-wrap: anywhere; }
      .bellows .tight { white-space: nowrap; overflow-wrap: normal; width: 1%%; }
      .bellows .aside { opacity: .75; }
      .bellows pre { margin: 0; min-width: 18em; white-space: pre-wrap; }
      .bellows .outcome { color: #fff; background: #6c757d; }
      .bellows .outcome[data-outcome=applied] { background: #1a7f45; }
      .bellows .outcome[data-outcome=failed] { background: #c9302c; }
      .bellows .flow { display: grid; grid-template-columns: auto 110px 5.5em; gap: 0 8px; align-items: center; }
      .bellows .bar { height: 10px; }
      .bellows .bar.read { background: #3ec0ff; }
      .bellows .bar.shuffled { background: #f0a030; }
      .bellows .bar.written { background: #4cb868; }
      </style>
      """;

  private final TabStore store;

  ReportPage(SparkUITab tab, TabStore store) {
    super(tab);
    this.store = store;
  }

  @Override
  Html body(String root, UnaryOperator<String> parameters) {
    List<Advice> advice = store.advice();
    long queries = store.queryCount();
    long pages = Math.max(1, (queries + QUERIES_PER_PAGE - 1) / QUERIES_PER_PAGE);
    long page = Math.max(1, Math.min(pages, NumberUtils.toLong(parameters.apply("page"))));
    ReportTables tables = new ReportTables(root);
    return Html.of(
        """
        %s<div class="bellows">
        <h4>Advice (%s)</h4>%s
        <h4>Queries (%s)</h4>%s%s
        </div>
        """,
        Html.of(STYLE),
        advice.size(),
        tables.advice(advice),
        queries,
        tables.queries(store.queries((page - 1) * QUERIES_PER_PAGE, QUERIES_PER_PAGE)),
        pages == 1 ? Html.NONE : pager(page, pages));
  }

  private static Html pager(long page, long pages) {
    return Html.of(
        "<p>%s Page %s of %s %s</p>",
        page > 1 ? Html.of("<a href=\"?page=%s\">Newer</a> &middot;", page - 1) : Html.NONE,
        page,
        pages,
        page < pages ? Html.of("&middot; <a href=\"?page=%s\">Older</a>", page + 1) : Html.NONE);
  }
}
