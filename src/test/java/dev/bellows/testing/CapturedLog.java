package dev.bellows.testing;

import java.io.StringWriter;
import java.util.List;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.layout.PatternLayout;

/** What a package logs while this is open. */
public final class CapturedLog implements AutoCloseable {
  private final StringWriter text = new StringWriter();
  private final LoggerContext context = (LoggerContext) LogManager.getContext(false);
  private final String name;
  private final LoggerConfig before;

  public CapturedLog() {
    this("dev.bellows", Level.INFO);
  }

  public CapturedLog(String name, Level level) {
    this.name = name;
    this.before = context.getConfiguration().getLoggerConfig(name);
    PatternLayout layout =
        PatternLayout.newBuilder().withPattern("%p %m%n").withAlwaysWriteExceptions(false).build();
    WriterAppender appender =
        WriterAppender.createAppender(layout, null, text, "captured", false, true);
    appender.start();
    LoggerConfig capturing = new LoggerConfig(name, level, false);
    capturing.addAppender(appender, null, null);
    use(capturing);
  }

  public List<String> lines() {
    return text.toString().lines().toList();
  }

  @Override
  public void close() {
    use(before);
  }

  private void use(LoggerConfig logger) {
    context.getConfiguration().removeLogger(name);
    if (logger.getName().equals(name)) {
      context.getConfiguration().addLogger(name, logger);
    }
    context.updateLoggers();
  }
}
