package dev.bellows;

import dev.bellows.catalyst.Linkage;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** Decides, and says once, whether this jar can run on the JVM and the Spark that loaded it. */
final class Compatibility {
  private static final List<String> LINES =
      Arrays.asList("3.5_2.12", "3.5_2.13", "4.0_2.13", "4.1_2.13", "4.2_2.13", "4.3_2.13");

  private static final boolean HOLDS = check();

  private Compatibility() {}

  static boolean holds() {
    return HOLDS;
  }

  private static boolean check() {
    Optional<String> obstacle;
    try {
      obstacle = obstacle();
    } catch (RuntimeException | LinkageError failure) {
      obstacle = Optional.of("it could not examine this Spark (" + failure + ").");
    }
    obstacle.ifPresent(
        text -> LoggerFactory.getLogger(Compatibility.class).warn("Bellows is off: {}", text));
    return !obstacle.isPresent();
  }

  private static Optional<String> obstacle() {
    String java = System.getProperty("java.specification.version");
    if (Double.parseDouble(java) < 17) {
      return Optional.of("this is Java " + java + ". Use Java 17 or newer.");
    }
    String spark = org.apache.spark.package$.MODULE$.SPARK_VERSION();
    String line = lineOf(spark) + "_" + lineOf(scala.util.Properties.versionNumberString());
    String builtFor = Build.line().orElse(line);
    if (!builtFor.equals(line)) {
      return Optional.of(
          String.format(
              "this jar is for Spark %s, and this is Spark %s. %s", builtFor, line, jarFor(line)));
    }
    return Linkage.firstMissingFrom(BellowsExtensions.class)
        .map(
            missing ->
                String.format(
                    "this build of Spark %s lacks %s. Use the latest Apache Spark %s, or build"
                        + " Bellows against this Spark with -Dspark.version=%s.",
                    spark, missing, lineOf(spark), spark));
  }

  private static String jarFor(String line) {
    return LINES.contains(line)
        ? "Use dev.bellows:bellows-spark-" + line + ":" + Build.version() + "."
        : "Use one of Spark " + String.join(", ", LINES) + ", with its jar.";
  }

  private static String lineOf(String version) {
    return version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
  }
}
