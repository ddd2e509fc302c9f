package dev.bellows.ui;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Run by .ci/browser, in a JVM of its own. It leaves screenshots in the build directory. */
class TabInBrowserIT {
  @Test
  void showsLiveAndInHistory(@TempDir Path logs) throws Exception {
    try (Browser browser = new Browser()) {
      try (SparkSession spark = SampleJob.start(logs.toString())) {
        SampleJob.run(spark, 2_000_000);
        browser.open(SampleJob.tab(spark));
        browser.screenshot(Path.of("tab.png"));
        SampleJob.runWithMarkup(spark);
        useTab(browser, SampleJob.tab(spark).replace("/bellows/", "/jobs/"), "live.png");
      }
      try (History history = new History(logs, Map.of())) {
        useTab(browser, history.address("/jobs/"), "history.png");
      }
    }
  }

  private static void useTab(Browser browser, String jobs, String screenshot) throws Exception {
    browser.open(jobs);
    browser.click("nav a[href$='/bellows/']");
    browser.screenshot(Path.of(screenshot));
    assertThat(browser.evaluate("document.querySelector('.bellows').innerText"))
        .containsSubsequence("Advice", "text-output", "Queries", SampleJob.MARKUP, "applied");
    assertThat(browser.evaluate("document.querySelectorAll('.bellows img').length")).isEqualTo("0");
    assertThat(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))
        .isEqualTo("true");
    assertThat(
            browser.evaluate(
                "performance.getEntriesByType('resource').every(r => r.name.startsWith(origin))"))
        .isEqualTo("true");
    assertThat(
            browser.evaluate(
                "[...document.querySelectorAll('.bar.shuffled')].some(b => b.offsetWidth > 5)"))
        .isEqualTo("true");

    String id = browser.evaluate("document.querySelector('#bellows-advice a').innerText");
    browser.click("#bellows-advice a");
    assertThat(browser.evaluate("document.body.innerText")).contains("Details for Query " + id);
  }
}
