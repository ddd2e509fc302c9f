package dev.bellows.ui;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a program in a process of its own. */
public final class Programs {
  private Programs() {}

  /** A JVM holds one Spark context, and the other tests share one that has no UI. */
  static String java(List<String> classPath, Class<?> main, String argument) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(
        List.of(
            "-Dspark.testing=true",
            "-cp",
            String.join(File.pathSeparator, classPath),
            main.getName(),
            argument));
    return run(command);
  }

  static List<String> classPath() {
    return List.of(System.getProperty("java.class.path").split(File.pathSeparator, -1));
  }

  /** Where Bellows's own classes are. */
  public static String product() throws Exception {
    return Path.of(BellowsTab.class.getProtectionDomain().getCodeSource().getLocation().toURI())
        .toString();
  }

  /** Requires success, and returns the output. */
  public static String run(List<String> command) throws Exception {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
