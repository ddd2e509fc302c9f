package dev.bellows.testing;

import java.nio.file.Path;
import org.apache.spark.util.Utils;

/** Scratch folders, which Spark removes when the JVM ends. */
public final class Folders {
  private Folders() {}

  /** A path that does not exist yet. */
  public static Path fresh(String name) {
    return Utils.createTempDir(System.getProperty("java.io.tmpdir"), "bellows")
        .toPath()
        .resolve(name);
  }
}
