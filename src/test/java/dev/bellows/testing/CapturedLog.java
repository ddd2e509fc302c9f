package dev.bellows.testing;

import java.io.StringWriter;
import java.util.List;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.layout.PatternLayout;

/** What Bellows logs while this is open. */
public final class CapturedLog implements AutoCloseable {
  private final StringWriter text = new StringWriter();
  private final LoggerConfig logger =
      ((LoggerContext) LogManager.getContext(false))
          .getConfiguration()
          .getLoggerConfig("dev.bellows");

  public CapturedLog() {
    PatternLayout layout =
        PatternLayout.newBuilder().withPattern("%p %m%n").withAlwaysWriteExceptions(false).build();
    WriterAppender appender =
        WriterAppender.createAppender(layout, null, text, "captured", false, true);
    appender.start();
    logger.addAppender(appender, null, null);
  }

  public List<String> lines() {
    return text.toString().lines().toList();
  }

  @Override
  public void close() {
    logger.removeAppender("captured");
  }
}
