package dev.bellows.write;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/** Keeps the length of each file that is written to it, and none of the bytes. */
public final class NullFileSystem extends FileSystem {
  private static final URI ROOT = URI.create("bellows-null:///");

  private final Map<String, FSDataOutputStream> files = new ConcurrentHashMap<>();

  /** Puts an instance in Hadoop's cache, where a format finds it under any configuration. */
  static Path newFile(String extension) throws IOException {
    Configuration conf = new Configuration(false);
    conf.setClassLoader(NullFileSystem.class.getClassLoader());
    conf.set("fs." + ROOT.getScheme() + ".impl", NullFileSystem.class.getName());
    return new Path(
        FileSystem.get(ROOT, conf).getWorkingDirectory(), UUID.randomUUID() + extension);
  }

  @Override
  public URI getUri() {
    return ROOT;
  }

  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress) {
    FSDataOutputStream file = new FSDataOutputStream(OutputStream.nullOutputStream(), null);
    files.put(path.getName(), file);
    return file;
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    FSDataOutputStream file = files.get(path.getName());
    if (file == null) {
      throw new FileNotFoundException(path.toString());
    }
    return new FileStatus(file.getPos(), false, 1, 0, 0, path);
  }

  @Override
  public boolean delete(Path path, boolean recursive) {
    return files.remove(path.getName()) != null;
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    throw new IOException("The bytes were not kept");
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress)
      throws IOException {
    throw new IOException("The bytes were not kept");
  }

  @Override
  public boolean rename(Path from, Path to) {
    return false;
  }

  @Override
  public FileStatus[] listStatus(Path folder) {
    return new FileStatus[0];
  }

  @Override
  public boolean mkdirs(Path folder, FsPermission permission) {
    return true;
  }

  @Override
  public Path getWorkingDirectory() {
    return new Path(ROOT);
  }

  @Override
  public void setWorkingDirectory(Path folder) {}
}
