package dev.bellows.benchmarks;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * Starts a command in a JVM fit for Spark and makes its exit status Maven's own.
 *
 * <p>Were Maven to fork that JVM itself, it would bury a one-line refusal under a stack trace.
 */
public final class Launcher {
  private Launcher() {}

  /** Takes the JVM options as one string, then the arguments that follow them, one by one. */
  public static void main(String[] args)
      throws IOException, InterruptedException, URISyntaxException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(args[0].strip().split("\\s+")));
    // The deep stack lets stock Spark finish a long chain of calls.
    command.addAll(List.of("-Xmx6g", "-Xss64m", "-Dlog4j2.configurationFile=quiet-log4j2.xml"));
    command.addAll(List.of(args).subList(1, args.length));

    ProcessBuilder jvm = new ProcessBuilder(command).inheritIO();
    jvm.environment().put("CLASSPATH", classPath());
    int status = jvm.start().waitFor();
    if (status != 0) {
      System.exit(status);
    }
  }

  private static String classPath() throws URISyntaxException {
    StringJoiner classPath = new StringJoiner(File.pathSeparator);
    for (URL entry : ((URLClassLoader) Launcher.class.getClassLoader()).getURLs()) {
      classPath.add(Path.of(entry.toURI()).toString());
    }
    return classPath.toString();
  }
}
