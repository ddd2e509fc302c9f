package dev.bellows.benchmarks.tpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.benchmarks.WithTestbed;
import dev.bellows.benchmarks.measure.Arm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SuiteTest extends WithTestbed {
  @TempDir static Path root;

  @ParameterizedTest
  @CsvSource({"TPCH, 22", "TPCDS, 103"})
  void everyQueryGivesStockRowsAndNoRuleFails(Suite suite, int queries) throws IOException {
    suite.register(testbed, root, 0.01, out);
    testbed.session(Arm.BELLOWS).conf().set("spark.bellows.minBytes", "0");
    // The oracle's rows do not depend on these, and it is much quicker with them.
    testbed.session(Arm.STOCK).conf().set("spark.sql.shuffle.partitions", "2");
    testbed.session(Arm.STOCK).conf().set("spark.sql.codegen.wholeStage", "false");
    // At this scale, some queries divide by zero.
    for (Arm arm : Arm.values()) {
      testbed.session(arm).conf().set("spark.sql.ansi.enabled", "false");
    }
    Set<String> applied = new HashSet<>();
    for (String name : suite.queries()) {
      Trial trial = Trial.of(suite.query(name), List.of(Trial.STOCK, Trial.BELLOWS), 0, 1, testbed);
      assertThat(trial.faults()).as(name).isEmpty();
      applied.addAll(trial.applied());
    }
    assertThat(suite.queries()).hasSize(queries);
    assertThat(applied).contains("FilterByJoinKeys", "FinishInOneTask", "SumDecimalsAsLongs");
  }
}
