package dev.bellows.write;

import dev.bellows.catalyst.Scala;
import dev.bellows.testing.QuickLocalFiles;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;
import org.apache.spark.SparkEnv;

/** Local files, with something happening when a write creates its n-th data file. */
public final class FaultyFiles extends QuickLocalFiles {
  interface Fault {
    void happen() throws IOException;
  }

  private static final AtomicInteger CREATED = new AtomicInteger();
  private static final AtomicBoolean LOST = new AtomicBoolean();
  private static volatile Map<Integer, Fault> faults = Map.of();

  static void plan(Map<Integer, Fault> byFile) {
    CREATED.set(0);
    LOST.set(false);
    faults = byFile;
  }

  static boolean hasLostShuffles() {
    return LOST.get();
  }

  static void fail() throws IOException {
    throw new IOException("The disk is gone");
  }

  /** The tasks that start next find no map output, as after the loss of an executor. */
  static void loseShuffles() {
    LOST.set(true);
    Scala.stream(SparkEnv.get().blockManager().diskBlockManager().getAllFiles())
        .filter(file -> file.getName().startsWith("shuffle_"))
        .forEach(FileUtils::deleteQuietly);
  }

  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress)
      throws IOException {
    if (path.getName().startsWith("part-")) {
      faults.getOrDefault(CREATED.incrementAndGet(), () -> {}).happen();
    }
    return super.create(path, permission, overwrite, bufferSize, replication, blockSize, progress);
  }
}
