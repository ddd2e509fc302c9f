package dev.bellows.integration;

import dev.bellows.testing.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** What {@code .ci/integration} has set up: PySpark, an old JDK, and the released jars. */
public final class Installed {
  static final String LINE = "4.1_2.13";

  private Installed() {}

  public static Path inCheckout(String path) {
    return Path.of(System.getProperty("basedir"), path);
  }

  static Path repository() {
    return tool("clone/target/repository");
  }

  static Path java11() {
    return tool("jdk11/lib/jvm");
  }

  static String version() throws IOException {
    try (Stream<Path> entries = Files.list(artifact(LINE))) {
      return entries.filter(Files::isDirectory).findFirst().orElseThrow().getFileName().toString();
    }
  }

  public static Path jar() throws IOException {
    return jar(LINE);
  }

  static Path jar(String line) throws IOException {
    return artifact(line).resolve("%1$s/bellows-spark-%2$s-%1$s.jar".formatted(version(), line));
  }

  static Path sparkHome() {
    return tool("pyspark/lib/python3.14/site-packages/pyspark");
  }

  static String python() {
    return tool("pyspark/bin/python").toString();
  }

  public static ProcessBuilder sparkSubmit(String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(sparkHome().resolve("bin/spark-submit").toString());
    command.addAll(List.of("--master", "local[2]", "--conf", "spark.ui.enabled=false"));
    command.addAll(List.of(arguments));
    ProcessBuilder submit =
        new ProcessBuilder(command).directory(Files.createDirectory(Folders.fresh("cwd")).toFile());
    submit.environment().put("SPARK_HOME", sparkHome().toString());
    submit.environment().put("PYSPARK_PYTHON", python());
    submit.environment().put("SPARK_SUBMIT_OPTS", Application.QUICK_START);
    return submit;
  }

  private static Path artifact(String line) {
    return repository().resolve("dev/bellows/bellows-spark-" + line);
  }

  private static Path tool(String path) {
    return Path.of(
        Objects.requireNonNull(System.getProperty("tools"), "Run .ci/integration"), path);
  }
}
