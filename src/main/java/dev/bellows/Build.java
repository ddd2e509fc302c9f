package dev.bellows;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.Properties;

/** What Maven recorded about this jar. Classes compiled by other means have no such record. */
final class Build {
  private static final Properties RECORD = read();

  private Build() {}

  static String version() {
    return RECORD.getProperty("version", "unknown");
  }

  /** The Spark and Scala lines, as the artifact's name ends: {@code 4.1_2.13}. */
  static Optional<String> line() {
    return Optional.ofNullable(RECORD.getProperty("line"));
  }

  /** A resource, unlike the manifest, survives being merged into an application's jar. */
  private static Properties read() {
    Properties record = new Properties();
    try (InputStream in = Build.class.getResourceAsStream("build.properties")) {
      if (in != null) {
        record.load(in);
      }
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
    return record;
  }
}
