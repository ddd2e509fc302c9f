package dev.bellows.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.BellowsExtensions;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a program in a process of its own. */
public final class Programs {
  private static final int PATIENCE_MINUTES = 4;

  private Programs() {}

  /** A process that, with all that it started, does not outlive its test. */
  public record Running(Process process, Path log) implements AutoCloseable {
    public String output() throws IOException {
      return new String(Files.readAllBytes(log), UTF_8);
    }

    @Override
    public void close() {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.destroyForcibly().onExit().join();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  /** A JVM holds one Spark context, and the other tests share one that has no UI. */
  public static String java(List<String> classPath, Class<?> main, String argument)
      throws Exception {
    List<String> command = java(Path.of(System.getProperty("java.home")), classPath);
    command.addAll(List.of("-Dspark.testing=true", main.getName(), argument));
    return run(new ProcessBuilder(command));
  }

  /** The start of a command for a JVM with the options of this one. */
  public static List<String> java(Path home, List<String> classPath) {
    List<String> command = new ArrayList<>(List.of(home.resolve("bin/java").toString()));
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath)));
    return command;
  }

  public static List<String> classPath() {
    return List.of(System.getProperty("java.class.path").split(File.pathSeparator, -1));
  }

  /** Where Bellows's own classes are. */
  public static String product() throws Exception {
    return locationOf(BellowsExtensions.class);
  }

  public static String locationOf(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
  }

  public static Running start(ProcessBuilder command) throws IOException {
    Path log = Folders.fresh("output");
    return new Running(command.redirectErrorStream(true).redirectOutput(log.toFile()).start(), log);
  }

  /** Requires success, and returns the output. */
  public static String run(ProcessBuilder command) throws Exception {
    try (Running running = start(command)) {
      boolean ended = running.process().waitFor(PATIENCE_MINUTES, TimeUnit.MINUTES);
      String output = running.output();
      assertThat(ended).as("Ended in time:%n%s", output).isTrue();
      assertThat(running.process().exitValue()).as("%s", output).isZero();
      return output;
    }
  }
}
