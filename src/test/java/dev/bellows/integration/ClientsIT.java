package dev.bellows.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Folders;
import dev.bellows.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** PySpark on an image that holds Bellows, and Spark Connect on a server that fetched it. */
class ClientsIT {
  private static final String PROGRAM =
      Installed.inCheckout("src/test/resources/clients.py").toString();
  private static final Pattern LISTENING =
      Pattern.compile("Spark Connect server started at: .*:(\\d+)\\R");

  @Test
  void jobThatSetsItsOwnExtensionsKeepsTheImagesBellows() throws Exception {
    ProcessBuilder submit = Installed.sparkSubmit(PROGRAM);
    submit.environment().put("SPARK_HOME", image().toString());

    assertThat(rightAnswers(submit)).contains("parser: DeltaSqlParser", "applied: FoldColumnChain");
  }

  @Test
  void connectServerTakesBellowsFromLocalRepository() throws Exception {
    ProcessBuilder submit =
        Installed.sparkSubmit(
            "--packages",
            "dev.bellows:bellows-spark-%s:%s".formatted(Installed.LINE, Installed.version()),
            "--conf",
            "spark.jars.ivySettings=" + onlyOurRepository(),
            "--conf",
            "spark.jars.ivy=" + Folders.fresh("ivy"),
            "--conf",
            "spark.sql.extensions=" + Application.BELLOWS,
            "--conf",
            "spark.connect.grpc.binding.address=127.0.0.1",
            "--conf",
            "spark.connect.grpc.binding.port=0",
            "--class",
            "org.apache.spark.sql.connect.service.SparkConnectServer",
            "spark-internal");
    try (Programs.Running server = Programs.start(submit)) {
      rightAnswers(
          new ProcessBuilder(Installed.python(), PROGRAM, "sc://127.0.0.1:" + portOf(server)));
    }
  }

  private static List<String> rightAnswers(ProcessBuilder client) throws Exception {
    List<String> lines = Programs.run(client).lines().toList();
    assertThat(lines).filteredOn(line -> line.startsWith("right: ")).hasSize(6);
    assertThat(lines)
        .noneMatch(line -> line.startsWith("failed: "))
        .contains(
            "version: " + Installed.version(),
            "applied: UnwrapJoinKeyCasts",
            "applied: BroadcastMeasuredLookup",
            "applied: PushKeyFilterThroughFullJoin",
            "advice: python-udf",
            "another session's report: []");
    return lines;
  }

  /** A Spark home with the two files that the Dockerfile adds, and with Delta. */
  private static Path image() throws IOException {
    Path home = Folders.fresh("spark");
    Path jars = Files.createDirectories(home.resolve("jars"));
    for (String folder : List.of("bin", "python")) {
      Files.createSymbolicLink(home.resolve(folder), Installed.sparkHome().resolve(folder));
    }
    Stream<Path> delta =
        Programs.classPath().stream().filter(jar -> jar.contains("/io/delta/")).map(Path::of);
    try (Stream<Path> sparks = Files.list(Installed.sparkHome().resolve("jars"))) {
      for (Path jar : Stream.concat(sparks, delta).toList()) {
        Files.createSymbolicLink(jars.resolve(jar.getFileName()), jar);
      }
    }
    Files.copy(Installed.jar(), jars.resolve(Installed.jar().getFileName()));
    Files.copy(
        Installed.inCheckout("src/docker/spark-defaults.conf"),
        Files.createDirectory(home.resolve("conf")).resolve("spark-defaults.conf"));
    return home;
  }

  /** By default, Ivy would ask public repositories first. */
  private static Path onlyOurRepository() throws IOException {
    return Files.writeString(
        Folders.fresh("ivysettings.xml"),
        """
        <ivysettings>
          <settings defaultResolver="bellows"/>
          <resolvers><ibiblio name="bellows" m2compatible="true" root="%s"/></resolvers>
        </ivysettings>"""
            .formatted(Installed.repository().toUri()));
  }

  private static String portOf(Programs.Running server) throws Exception {
    while (true) {
      String log = server.output();
      Matcher listening = LISTENING.matcher(log);
      if (listening.find()) {
        return listening.group(1);
      }
      assertThat(server.process().isAlive()).as("%s", log).isTrue();
      Thread.sleep(200);
    }
  }
}
