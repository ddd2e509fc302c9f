package dev.bellows.advice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.report.Trap;
import dev.bellows.rewrite.AdviceName;
import dev.bellows.testing.CapturedLog;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WhenAdviceSpeaksTest extends AdviceFixture {
  @ParameterizedTest
  @CsvSource({
    "enabled, false",
    "excludedRules, advice",
    "excludedRules, Large-Collect",
    "minBytes, 16m"
  })
  void obeysTheSettingsThatTheQueryRanUnder(String name, String value) {
    spark.conf().set("spark.bellows." + name, value);
    sales().collect();
    spark.conf().unset("spark.bellows." + name);
    spark.conf().set("spark.bellows.minBytes", "0");
    isSilentOn("large-collect");
  }

  @Test
  void speaksInADryRunAndWhenOtherAdviceIsExcluded() {
    spark.conf().set("spark.bellows.dryRun", "true");
    spark.conf().set("spark.bellows.excludedRules", "query-loop");
    try (CapturedLog log = new CapturedLog()) {
      sales().collect();
      advises("large-collect");
      assertThat(log.lines()).noneMatch(line -> line.startsWith("WARN"));
    }
  }

  @Test
  void speaksOnceForEachLine() {
    isSilentOn("large-collect");
    try (CapturedLog log = new CapturedLog()) {
      IntStream.range(0, 3).forEach(i -> sales().collect());
      sales().collect();
      assertThat(advice("large-collect")).hasSize(2);
      assertThat(log.lines()).filteredOn(line -> line.contains("large-collect")).hasSize(2);
    }
  }

  @Test
  void tellsOnlyTheSessionConcerned() {
    Tables.sales(Sessions.bellows()).collect();
    isSilentOn("large-collect");
  }

  @Test
  void theManualHasEveryTrap() throws IOException {
    String manual = Files.readString(Path.of(System.getProperty("basedir"), "docs/report.md"));
    assertThat(Traps.all()).extracting(Trap::name).containsExactly(AdviceName.values());
    assertThat(AdviceName.values())
        .allSatisfy(name -> assertThat(manual).contains("`" + name.text() + "`"));
  }
}
