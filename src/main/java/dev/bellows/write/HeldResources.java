package dev.bellows.write;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.TaskContext;

/**
 * Finds code that lets go of memory or a connection only when its task ends. A merged task would
 * hold one for each of its partitions, and could run out of memory or wait for a pool forever.
 */
final class HeldResources {
  /** These free what they hold when their rows end, and listen only in case of a failure. */
  private static final List<String> FREE_EARLY =
      List.of("org.apache.spark.", "org.apache.comet.", "dev.bellows.filter.");

  private static final List<String> EXCEPT =
      List.of(
          "org.apache.spark.sql.execution.joins.ShuffledHashJoinExec",
          "org.apache.spark.sql.execution.python.",
          "org.apache.spark.sql.execution.datasources.v2.DataSourceRDD");

  private HeldResources() {}

  /** For an operator or an RDD, before it runs. */
  static boolean areKnownOf(Object step) {
    return isIn(EXCEPT, step);
  }

  /** Judged by who waits for the end of a running task. Spark has no call for this. */
  static boolean areSeenIn(TaskContext task) {
    try {
      for (Object listener : listenersOf(task)) {
        // Spark wraps a Scala function in a listener of its own.
        Object code =
            listener.getClass().getName().startsWith(TaskContext.class.getName() + "$")
                ? FieldUtils.readField(listener.getClass().getDeclaredFields()[0], listener, true)
                : listener;
        if (!isIn(FREE_EARLY, code) || isIn(EXCEPT, code)) {
          return true;
        }
      }
      return false;
    } catch (IllegalAccessException | RuntimeException cannotTell) {
      return true;
    }
  }

  private static List<Object> listenersOf(TaskContext task) throws IllegalAccessException {
    return new ArrayList<>((Collection<?>) FieldUtils.readField(task, "onCompleteCallbacks", true));
  }

  private static boolean isIn(List<String> prefixes, Object code) {
    return prefixes.stream().anyMatch(code.getClass().getName()::startsWith);
  }
}
