package dev.bellows.benchmarks.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bellows.benchmarks.WithTestbed;
import dev.bellows.benchmarks.data.SampleData;
import dev.bellows.benchmarks.data.SampleTable;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class JobsTest extends WithTestbed {
  @TempDir static Path root;

  static Stream<Job> jobs() {
    return Jobs.names().stream().map(Jobs::named).map(JobsTest::shortened);
  }

  /** Stock Spark needs minutes for the full loops, at any scale. */
  private static Job shortened(Job job) {
    if (job instanceof WithColumnLoop) {
      return new WithColumnLoop(30);
    }
    if (job instanceof CastAndRename) {
      return new CastAndRename(20);
    }
    if (job instanceof CaseColumns) {
      return new CaseColumns(12);
    }
    return job instanceof RecodeThenFilter ? new RecodeThenFilter(4) : job;
  }

  @ParameterizedTest
  @MethodSource("jobs")
  void armsAgree(Job job) throws IOException {
    new SampleData(root, 0.001, out).register(testbed, SampleTable.values());
    Run stock = testbed.run(job, Arm.STOCK);

    assertThat(testbed.session(Arm.STOCK).read().parquet(stock.output().toString()).count())
        .isPositive();
    assertThat(testbed.difference(stock, testbed.run(job, Arm.BY_HAND))).isEmpty();
    assertThat(testbed.difference(stock, testbed.run(job, Arm.BELLOWS))).isEmpty();
  }

  @Test
  void listsTheJobsWhenANameIsUnknown() {
    assertThatThrownBy(() -> Jobs.named("monthly")).hasMessageContaining("monthly-totals, ");
  }
}
