package dev.bellows.integration;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** Sixteen threads in four sessions with different settings, as in a shared server. */
class LoadIT {
  private static final int THREADS_PER_SESSION = 4;

  @Test
  void eachSessionGetsRightAnswersAndItsOwnReport() throws Exception {
    Workload.learnStockAnswers();
    try (Application application = new Application()) {
      SparkSession on = application.session(Application.BELLOWS);
      SparkSession off = with(on, "enabled", "false");
      SparkSession dry = with(on, "dryRun", "true");
      SparkSession noJoins = with(on, "excludedRules", "join");
      Map<String, SparkSession> sessions =
          Map.of("on", on, "off", off, "dry", dry, "no joins", noJoins);

      runTogether(sessions);

      assertThat(Report.of(on).applied()).containsAll(Workload.allRules());
      assertThat(Report.of(off).rows()).isEmpty();
      assertThat(Report.of(dry).applied()).isEmpty();
      assertThat(Report.of(dry).rules("declined")).contains("RunLookupFirst", "FoldColumnChain");
      assertThat(Report.of(noJoins).applied())
          .contains("FoldColumnChain", "ClusterPartitionedWrite")
          .doesNotContainAnyElementsOf(Workload.LOOKUP.rules());
      application.context().listenerBus().waitUntilEmpty();
      sessions.forEach(LoadIT::assertReportsOnlyItsOwnQueries);
    }
  }

  private static SparkSession with(SparkSession parent, String setting, String value) {
    SparkSession session = parent.newSession();
    session.conf().set("spark.bellows." + setting, value);
    return session;
  }

  /** The threads of a session share out the workloads. */
  private static void runTogether(Map<String, SparkSession> sessions) throws Exception {
    CyclicBarrier start = new CyclicBarrier(sessions.size() * THREADS_PER_SESSION);
    List<Callable<Void>> work = new ArrayList<>();
    for (var named : sessions.entrySet()) {
      for (int thread = 0; thread < THREADS_PER_SESSION; thread++) {
        int first = thread;
        work.add(
            () -> {
              named.getValue().sparkContext().setJobDescription(named.getKey());
              start.await();
              List<Workload> jobs = List.of(Workload.values());
              for (int i = first; i < jobs.size(); i += THREADS_PER_SESSION) {
                jobs.get(i).assertRunsAsOnStock(named.getValue());
              }
              return null;
            });
      }
    }
    ExecutorService threads = Executors.newFixedThreadPool(work.size());
    try {
      for (Future<Void> result : threads.invokeAll(work)) {
        result.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private static void assertReportsOnlyItsOwnQueries(String name, SparkSession session) {
    Report report = Report.of(session);
    assertThat(report.failed()).isEmpty();
    for (Row line : report.rows()) {
      Long execution = line.getAs("execution_id");
      if (execution != null) {
        assertThat(session.sharedState().statusStore().execution(execution).get().description())
            .as("%s", line)
            .isEqualTo(name);
      }
    }
  }
}
