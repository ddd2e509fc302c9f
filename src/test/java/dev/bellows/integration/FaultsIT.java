package dev.bellows.integration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.bellows.rewrite.RuleName;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** A fault in each rule in turn, in a copy of Bellows that has a class loader of its own. */
class FaultsIT {
  /** The workloads that reach each point; the others cannot notice a fault there. */
  private static final Map<String, Set<Workload>> REACHING = new ConcurrentSkipListMap<>();

  private static FaultyBellows copy;
  private static Application application;
  private static SparkSession faulty;

  @BeforeAll
  static void findThePoints() throws Exception {
    Workload.learnStockAnswers();
    copy = new FaultyBellows();
    // As with --jars, tasks and their results find our classes through this loader.
    Thread.currentThread().setContextClassLoader(copy);
    application = new Application();
    faulty = application.session(copy, Application.BELLOWS);
    for (Workload job : Workload.values()) {
      FaultyBellows.onEntry =
          point -> REACHING.computeIfAbsent(point, key -> new ConcurrentSkipListSet<>()).add(job);
      job.assertRunsAsOnStock(faulty);
    }
    assertThat(Report.of(faulty).failed()).isEmpty();
  }

  @AfterAll
  static void stop() throws Exception {
    application.close();
    Thread.currentThread().setContextClassLoader(copy.getParent());
    copy.close();
  }

  @Test
  void workloadsReachEveryRule() {
    assertThat(REACHING).containsKeys(FaultyBellows.OTHER_POINTS.toArray(String[]::new));
    assertThat(RuleName.values())
        .allSatisfy(rule -> assertThat(REACHING.keySet()).anyMatch(p -> p.startsWith(rule.name())));
  }

  @TestFactory
  Stream<DynamicTest> jobsFinishAsOnStock() {
    return REACHING.keySet().stream().map(point -> dynamicTest(point, () -> failAt(point)));
  }

  /** The lookup is by then under way, so the plan holds our nodes. */
  @Test
  void jobFinishesWhenEveryRuleFailsHalfway() {
    SparkSession spark = faulty.newSession();
    AtomicInteger replans = new AtomicInteger();
    FaultyBellows.onEntry =
        point -> {
          if (point.equals("BroadcastMeasuredLookup") || replans.get() > 0) {
            replans.incrementAndGet();
            throw new IllegalStateException("injected");
          }
        };
    Workload.LOOKUP.assertRunsAsOnStock(spark);
    FaultyBellows.onEntry = point -> {};
    assertThat(Report.of(spark).applied()).contains("RunLookupFirst");
    assertThat(Report.of(spark).failed()).contains("RunLookupFirst", "BroadcastMeasuredLookup");
  }

  @Test
  void loadedTwiceItActsOnce() {
    FaultyBellows.onEntry = point -> {};
    ClassLoader own = FaultsIT.class.getClassLoader();
    SparkSession once = application.session(Application.BELLOWS);
    SparkSession thrice =
        application
            .builder()
            .withExtensions(Application.extension(own, Application.BELLOWS))
            .withExtensions(Application.extension(copy, Application.BELLOWS))
            .withExtensions(Application.extension(own, Application.BELLOWS))
            .getOrCreate();

    Workload.LOOKUP.assertRunsAsOnStock(thrice);
    assertThat(Report.of(thrice).applied()).containsAll(Workload.LOOKUP.rules());
    assertThat(thrice.sessionState().analyzer().extendedResolutionRules().size())
        .isEqualTo(once.sessionState().analyzer().extendedResolutionRules().size());
  }

  private static void failAt(String broken) {
    SparkSession spark = faulty.newSession();
    FaultyBellows.onEntry =
        point -> {
          if (point.equals(broken)) {
            throw new NoSuchMethodError("injected");
          }
        };
    REACHING.get(broken).forEach(job -> job.assertRunsAsOnStock(spark));
    FaultyBellows.onEntry = point -> {};
    assertThat(Report.of(spark).failed()).isNotEmpty();
  }
}
