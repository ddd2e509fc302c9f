package dev.bellows.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Programs;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.ExecutorLostFailure;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Spark standalone on loopback: a master and two workers in this JVM, and two executor JVMs, which
 * get Bellows as {@code --jars} would send it.
 */
class ClusterIT {
  @BeforeAll
  static void askStockSpark() {
    Workload.learnStockAnswers();
  }

  @Test
  void runsTheWorkloadsWithKryo() throws Exception {
    try (Application cluster = cluster("KryoSerializer")) {
      SparkSession spark = cluster.session();
      for (Workload job : Workload.values()) {
        job.assertRunsAsOnStock(spark);
      }
      assertThat(Report.of(spark).applied()).containsAll(Workload.allRules());
      assertThat(Report.of(spark).failed()).isEmpty();
    }
  }

  @Test
  void survivesLostExecutorsWithJavaSerialization() throws Exception {
    try (Application cluster = cluster("JavaSerializer")) {
      String tables = Shop.folderOfTables();
      // Broadcast, the join runs in the tasks that read the sales.
      losing(cluster, Workload.LOOKUP, tables + "/customers", tables + "/sales");
      losing(cluster, Workload.PARTITIONED_WRITE, Workload.OUTPUT);
    }
  }

  private static void losing(Application cluster, Workload job, String... fatalFolders)
      throws Exception {
    Set<String> lost = ConcurrentHashMap.newKeySet();
    cluster
        .context()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onTaskEnd(SparkListenerTaskEnd end) {
                if (end.reason() instanceof ExecutorLostFailure failure) {
                  lost.add(failure.execId());
                }
              }
            });
    for (String folder : fatalFolders) {
      assertThat(FatalFiles.fuseOf(folder).createNewFile()).isTrue();
    }
    SparkSession spark = cluster.session();
    try {
      job.assertRunsAsOnStock(spark);
    } finally {
      for (String folder : fatalFolders) {
        assertThat(FatalFiles.fuseOf(folder).delete()).as("%s was left armed", folder).isFalse();
      }
    }
    cluster.context().listenerBus().waitUntilEmpty();
    assertThat(lost).hasSameSizeAs(fatalFolders);
    assertThat(Report.of(spark).applied()).containsAll(job.rules());
    assertThat(Report.of(spark).failed()).isEmpty();
  }

  private static Application cluster(String serializer) throws Exception {
    List<String> allButBellows = new ArrayList<>(Programs.classPath());
    assertThat(allButBellows.remove(Programs.product())).isTrue();
    return new Application(
        Map.ofEntries(
            Map.entry("spark.master", "local-cluster[2,1,1024]"),
            Map.entry("spark.serializer", "org.apache.spark.serializer." + serializer),
            Map.entry("spark.plugins", "dev.bellows.BellowsPlugin"),
            Map.entry("spark.jars", Installed.jar().toString()),
            Map.entry(
                "spark.executor.extraClassPath", String.join(File.pathSeparator, allButBellows)),
            Map.entry("spark.executor.extraJavaOptions", Application.QUICK_START),
            Map.entry("spark.hadoop.fs.file.impl", FatalFiles.class.getName()),
            // Both executors are up before the first task.
            Map.entry("spark.cores.max", "2"),
            Map.entry("spark.scheduler.minRegisteredResourcesRatio", "1"),
            Map.entry("spark.scheduler.maxRegisteredResourcesWaitingTime", "2min"),
            // A dead executor's blocks are not worth waiting for.
            Map.entry("spark.shuffle.io.maxRetries", "0"),
            Map.entry("spark.locality.wait", "0")));
  }
}
