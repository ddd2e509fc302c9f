package dev.bellows.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Capacity;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The arithmetic for clusters, which no local session has. */
class TaskBudgetTest {
  private static final long MIB = Bytes.MIB;
  private static final long TARGET = 128 * MIB;

  @Test
  void neverLeavesCoresIdleUnlessTasksAreShortAndLight() {
    List<Double> splits = Collections.nCopies(8000, 128.0 * MIB);
    assertThat(budget(4000, 4000, Load.LIGHT, 0).count(splits, MIB)).isEqualTo(4000);
    assertThat(budget(1000, 1000, Load.UNKNOWN, 0).count(splits, MIB)).isEqualTo(4000);

    List<Double> tiny = Collections.nCopies(1000, 1.0 * MIB);
    assertThat(budget(4000, 4000, Load.LIGHT, 0).count(tiny, MIB)).isEqualTo(63);
    assertThat(budget(4000, 4000, Load.EVEN, 0).count(tiny, MIB)).isEqualTo(1000);
  }

  @Test
  void keepsLongTasksInSeveralWavesAndCountsExecutorsYetToStart() {
    List<Double> splits = Collections.nCopies(8000, 128.0 * MIB);
    assertThat(budget(100, 100, Load.EVEN, 0).count(splits, MIB)).isEqualTo(400);
    assertThat(budget(100, 2000, Load.EVEN, 0).count(splits, MIB)).isEqualTo(2000);
    assertThat(budget(100, 100, Load.EVEN, 0).count(splits, 1000.0 * TARGET)).isEqualTo(1000);
  }

  @Test
  void keepsSortsInMemory() {
    List<Double> splits = Collections.nCopies(100, 1.0 * MIB);
    assertThat(budget(2, 2, Load.EVEN, 10_240.0 * MIB).count(splits, MIB)).isEqualTo(10);
  }

  @Test
  void noticesRunsThatWouldLeaveOneCoreAlone() {
    List<Double> splits = Collections.nCopies(6, 128.0 * MIB);
    TaskBudget budget = budget(2, 2, Load.EVEN, 0);
    assertThat(budget.wouldTakeLonger(splits, List.of(2, 2, 2))).isTrue();
    assertThat(budget.wouldTakeLonger(splits, Runs.of(splits, 2))).isFalse();
  }

  private static TaskBudget budget(int cores, int mostCores, Load load, double sortedBytes) {
    return new TaskBudget(
        new Capacity(cores, mostCores, 2048 * MIB, 1), load, TARGET, 4 * MIB, sortedBytes);
  }
}
