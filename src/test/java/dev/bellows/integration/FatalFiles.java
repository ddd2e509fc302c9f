package dev.bellows.integration;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.spark.TaskContext;

/**
 * Local files that kill an executor in the middle of a chosen task: the first that opens or creates
 * a Parquet file beneath a folder {@code x} while a file {@code x.fuse} exists.
 */
public final class FatalFiles extends LocalFileSystem {
  public FatalFiles() {
    super(
        new RawLocalFileSystem() {
          @Override
          public FSDataInputStream open(Path path, int bufferSize) throws IOException {
            dieIfArmed(path);
            return super.open(path, bufferSize);
          }

          @Override
          protected OutputStream createOutputStreamWithMode(
              Path path, boolean append, FsPermission permission) throws IOException {
            OutputStream halfWritten = super.createOutputStreamWithMode(path, append, permission);
            dieIfArmed(path);
            return halfWritten;
          }

          // Hadoop would start a process for each file and folder.
          @Override
          public void setPermission(Path path, FsPermission permission) {}
        });
  }

  static File fuseOf(String folder) {
    return new File(folder + ".fuse");
  }

  private static void dieIfArmed(Path file) {
    if (TaskContext.get() != null && file.getName().endsWith(".parquet")) {
      for (Path folder = file.getParent(); folder != null; folder = folder.getParent()) {
        if (fuseOf(folder.toUri().getPath()).delete()) {
          Runtime.getRuntime().halt(1);
        }
      }
    }
  }
}
