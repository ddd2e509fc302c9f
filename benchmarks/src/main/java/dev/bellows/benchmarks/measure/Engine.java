package dev.bellows.benchmarks.measure;

import dev.bellows.benchmarks.UserError;
import java.util.Map;
import org.apache.spark.util.Utils;

/** What runs the plans of all three arms. */
public enum Engine {
  SPARK,
  COMET;

  private static final String COMET_LIBRARY = "org.apache.comet.NativeBase";

  /** Comet if the {@code comet} profile has put it on the class path. */
  public static Engine inUse() {
    return Utils.classIsLoadable(COMET_LIBRARY) ? COMET : SPARK;
  }

  Map<String, String> settings() {
    return this == SPARK
        ? Map.of()
        : Map.of(
            "spark.plugins", "org.apache.spark.CometPlugin",
            "spark.shuffle.manager",
                "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
            "spark.memory.offHeap.enabled", "true",
            "spark.memory.offHeap.size", "4g");
  }

  /** Comet falls back to Spark with only a warning, and the figures would be mislabelled. */
  void requireWorking() {
    try {
      if (this == COMET
          && !(Boolean) Class.forName(COMET_LIBRARY).getMethod("isLoaded").invoke(null)) {
        throw new UserError("Comet has no native library for this machine.");
      }
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException("Comet did not load", failure);
    }
  }
}
