package dev.bellows.benchmarks.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bellows.benchmarks.WithTestbed;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class SideBySideTest extends WithTestbed {
  @Test
  void printsTheComparisonAndTheDecisions() throws IOException {
    String fullJoin = "SELECT * FROM range(50) FULL JOIN range(25, 75) USING (id) WHERE id < 30";

    new SideBySide(testbed, out).compare(new UserQuery(fullJoin), 2);

    assertThat(printed())
        .containsPattern("(?s)Round 1 +Bellows.*Round 1 +Stock.*Round 2 +Stock.*Round 2 +Bellows")
        .containsPattern("Stock Spark +[\\d.]+ s +[1-9][\\d.]* (Ki)?B +[12]\\R")
        .containsPattern("What Bellows did:(?s).*applied")
        .contains("The results are equal.");
  }

  @Test
  void failsWhenTheResultsDiffer() {
    assertThatThrownBy(
            () -> new SideBySide(testbed, out).compare(new UserQuery("SELECT uuid()"), 1))
        .hasMessageStartingWith("The results differ: row");
    assertThat(printed()).doesNotContain("are equal");
  }

  @Test
  void explainsAnErrorAtRunTime() {
    UserQuery failing = new UserQuery("SELECT raise_error('bad row ' || id) FROM range(1)");

    assertThatThrownBy(() -> new SideBySide(testbed, out).compare(failing, 1))
        .satisfies(failure -> assertThat(ErrorLine.of(failure)).contains("bad row 0"));
  }
}
