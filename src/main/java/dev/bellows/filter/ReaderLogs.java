package dev.bellows.filter;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Marker;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.config.Configuration;
import org.apache.logging.log4j.core.filter.AbstractFilter;
import org.apache.logging.log4j.message.Message;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.spark.TaskContext;
import org.apache.spark.internal.Logging$;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * Parquet and ORC log the filters that they are given. This drops what they log, short of errors,
 * in a task whose filters hold a join's keys. Other tasks and other loggers are not affected.
 */
final class ReaderLogs extends AbstractFilter {
  private static final Set<Thread> MUTED = ConcurrentHashMap.newKeySet();
  private static @Nullable Configuration installedIn;

  private ReaderLogs() {}

  /** Whether Spark logs through Log4j 2, as it does unless its jars were swapped. */
  static boolean canBeMuted() {
    return Logging$.MODULE$.org$apache$spark$internal$Logging$$isLog4j2();
  }

  static void muteForThisTask() {
    install();
    Thread thread = Thread.currentThread();
    if (MUTED.add(thread)) {
      TaskContext.get()
          .addTaskCompletionListener((TaskCompletionListener) task -> MUTED.remove(thread));
    }
  }

  /** Again whenever Log4j has loaded its configuration anew. */
  private static synchronized void install() {
    var context = (LoggerContext) LogManager.getContext(FilterCompat.class.getClassLoader(), false);
    if (!context.getConfiguration().equals(installedIn)) {
      installedIn = context.getConfiguration();
      // First in line, since a filter that accepts an event has the last word.
      var others = installedIn.getFilter();
      installedIn.removeFilter(others);
      installedIn.addFilter(new ReaderLogs());
      installedIn.addFilter(others);
    }
  }

  @Override
  public Result filter(Logger logger, Level level, Marker marker, String text, Object... values) {
    return verdict(logger, level);
  }

  @Override
  public Result filter(Logger logger, Level level, Marker marker, Object text, Throwable cause) {
    return verdict(logger, level);
  }

  @Override
  public Result filter(Logger logger, Level level, Marker marker, Message text, Throwable cause) {
    return verdict(logger, level);
  }

  private static Result verdict(Logger logger, Level level) {
    boolean isReader =
        logger.getName().startsWith("org.apache.parquet")
            || logger.getName().startsWith("org.apache.orc");
    return isReader
            && level.isLessSpecificThan(Level.WARN)
            && MUTED.contains(Thread.currentThread())
        ? Result.DENY
        : Result.NEUTRAL;
  }
}
