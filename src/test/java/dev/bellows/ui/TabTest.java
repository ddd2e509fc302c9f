package dev.bellows.ui;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TabTest {
  private static final Path STORED =
      Path.of(System.getProperty("basedir"), "src/test/resources/event-logs/version-1");

  @TempDir Path folder;

  @Test
  void liveTabAndHistoryShowTheSameAndLoseNothingAtTheEnd() throws Exception {
    String live = Programs.java(Programs.classPath(), SampleJob.class, folder.toString());
    try (History history = new History(folder, Map.of())) {
      String replayed = history.page("/bellows/");
      assertThat(List.of(live, replayed))
          .allSatisfy(
              page ->
                  assertThat(page)
                      .containsSubsequence(
                          "Advice (", "text-output", "Queries (", "PushKeyFilterThroughFullJoin")
                      .contains(
                          "/SQL/execution/?id=",
                          "described &lt;img",
                          "repartition on &lt;img",
                          "(redacted)")
                      .doesNotContain(SampleJob.MARKUP, "secret_column", "Lisbon"));
      assertThat(replayed).contains("count at SampleJob.java", "cache of last");
    }
    try (Stream<Path> logs = Files.list(folder)) {
      Path log = logs.filter(file -> !file.toString().endsWith(".crc")).findFirst().orElseThrow();
      assertThat(Files.readAllLines(log))
          .filteredOn(line -> line.contains("dev.bellows.report.ReportEvent"))
          .isNotEmpty()
          .noneMatch(line -> line.contains("secret_column") || line.contains("Lisbon"));
    }
  }

  /** The stored log is never regenerated: it stands for the logs that users keep. */
  @Test
  void opensTheFirstVersionOfTheEventsFromAStoreOnDisk() throws Exception {
    try (History history =
        new History(STORED, Map.of("spark.history.store.path", folder.toString()))) {
      assertThat(history.page("/bellows/"))
          .contains(
              "text-output",
              "df.write.parquet(path)",
              "SampleJob.java:",
              "PushKeyFilterThroughFullJoin",
              "Shuffle for join on customer",
              "/history/local-1/SQL/execution/?id=");
    }
  }

  @Test
  void historyServerWithoutBellowsOpensTheLog() throws Exception {
    List<String> classPath = new ArrayList<>(Programs.classPath());
    assertThat(classPath.remove(Programs.product())).isTrue();
    assertThat(Programs.java(classPath, History.class, STORED.toString()))
        .contains("Spark Jobs", "Monthly totals")
        .doesNotContain("/bellows/");
  }

  @Test
  void keepsTheLatestQueriesAndTheCostliestAdviceAndPages() throws Exception {
    List<String> lines = new ArrayList<>(Files.readAllLines(STORED.resolve("local-1")));
    lines.removeIf(line -> line.contains("ReportEvent"));
    for (int i = 1; i <= 600; i++) {
      lines.add(
          lines.size() - 1,
          """
          {"Event":"dev.bellows.report.ReportEvent","version":1,\
          "query":{"executionId":%1$d,"description":"query %1$d."},\
          "advice":{"id":%1$d,"name":"trap %1$d.","costMillis":%2$d}}"""
              .formatted(i, 1000 - i));
    }
    Files.write(folder.resolve("local-1"), lines);
    try (History history = new History(folder, Map.of("spark.sql.ui.retainedExecutions", "150"))) {
      assertThat(history.page("/bellows/?page=nonsense"))
          .containsSubsequence(
              "Advice (500)",
              "trap 1.",
              "trap 500.",
              "Queries (150)",
              "query 600.",
              "query 501.",
              "Older")
          .doesNotContain("trap 501.", "query 500.");
      assertThat(history.page("/bellows/?page=99"))
          .containsSubsequence("query 500.", "query 451.", "Newer")
          .doesNotContain("query 450.");
    }
  }
}
