package dev.bellows.benchmarks.jmh;

import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Ever longer chains on Bellows, in a JVM of their own with a 1 GB heap and the default stack. */
public final class LongChains {
  private LongChains() {}

  static void printFromSmallJvm() throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> !option.startsWith("-Xmx") && !option.startsWith("-Xss"))
        .forEach(command::add);
    command.addAll(List.of("-Xmx1g", LongChains.class.getName()));
    int status = new ProcessBuilder(command).inheritIO().start().onExit().join().exitValue();
    if (status != 0) {
      throw new IllegalStateException("The long chains ended with status " + status);
    }
  }

  public static void main(String[] args) throws IOException {
    try (Testbed testbed = new Testbed()) {
      DriverCosts costs = DriverCosts.on(testbed);
      System.out.println("With a 1 GB heap and the default stack; the first line warms up:");
      for (int calls : List.of(1_000, 100, 1_000, 10_000)) {
        costs.once(calls, Arm.BELLOWS);
      }
    }
  }
}
