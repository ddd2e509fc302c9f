package dev.bellows.write;

import dev.bellows.catalyst.Bytes;
import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;

/**
 * The writers of one task, which know when their file is full.
 *
 * <p>A format keeps much of a file in memory and does not say how large it will be. So once a file
 * could be near the target, a few of its rows are also written to a {@link NullFileSystem}, in the
 * same format and codec. A file that follows a full one goes by the real size of that.
 */
final class SizedWriters extends OutputWriterFactory {
  private static final long serialVersionUID = 1;

  /** A task whose rows come to little more than the target should not leave a tiny second file. */
  private static final double FIRST_FILE = 1.25;

  /** The share of the rows so far that a probe takes, and so its cost. */
  private static final int PROBE_DIVISOR = 32;

  /** In less, a columnar file is mostly dictionaries. */
  private static final long COLUMNAR_PROBE = 4 * Bytes.MIB;

  /** Text can be this many times the size of its rows in memory. */
  private static final int TEXT_GROWTH = 8;

  /** The rows are probed again when they have grown by this factor, since data can change. */
  private static final int LONGEST_STEP = 8;

  /** A task numbers its files with three digits, and their names should sort in order. */
  private static final int MAX_SPLITS = 999;

  private final OutputWriterFactory format;
  private final long target;
  private final boolean columnar;
  private final LongAccumulator splits;
  private transient @Nullable SizedWriter current;

  SizedWriters(OutputWriterFactory format, long target, boolean columnar, LongAccumulator splits) {
    this.format = format;
    this.target = target;
    this.columnar = columnar;
    this.splits = splits;
  }

  boolean isFileFull() {
    return current != null && current.raw >= current.full && splits.sum() < MAX_SPLITS;
  }

  @Override
  public String getFileExtension(TaskAttemptContext task) {
    return format.getFileExtension(task);
  }

  @Override
  public OutputWriter newInstance(String path, StructType schema, TaskAttemptContext task) {
    SizedWriter next = new SizedWriter(path, schema, task);
    if (current != null && isFileFull()) {
      splits.add(1);
      next.follow(current);
    }
    current = next;
    return next;
  }

  /** Positions in a file are counted in raw bytes: the size of its rows in memory. */
  private final class SizedWriter extends OutputWriter {
    private final OutputWriter file;
    private final StructType schema;
    private final TaskAttemptContext task;
    private long raw;
    private long full = Long.MAX_VALUE;
    private long nextStep = columnar ? target / 4 * 3 : target / TEXT_GROWTH;
    private @Nullable OutputWriter probe;
    private long probeStart;

    SizedWriter(String path, StructType schema, TaskAttemptContext task) {
      this.file = format.newInstance(path, schema, task);
      this.schema = schema;
      this.task = task;
    }

    @Override
    public void write(InternalRow row) {
      file.write(row);
      raw += row instanceof UnsafeRow bytes ? bytes.getSizeInBytes() : schema.defaultSize();
      if (probe != null || raw >= nextStep) {
        measure(row);
      }
    }

    @Override
    public void close() {
      try {
        file.close();
      } finally {
        giveUp();
      }
    }

    @Override
    public String path() {
      return file.path();
    }

    void follow(SizedWriter closed) {
      try {
        // Some object stores show a file only once the job is committed.
        long bytes = lengthOf(new Path(closed.path()));
        if (bytes > 0) {
          closeAt((double) target / bytes * closed.raw);
        }
      } catch (IOException | RuntimeException leftToProbes) {
        full = Long.MAX_VALUE;
      }
    }

    private void measure(InternalRow row) {
      try {
        if (probe == null) {
          startProbe();
          return;
        }
        probe.write(row);
        if (raw >= nextStep) {
          planBy((double) endProbe(probe) / (raw - probeStart));
        }
      } catch (Exception leavesTheFileWhole) {
        giveUp();
      }
    }

    private void startProbe() throws IOException {
      String path = NullFileSystem.newFile(format.getFileExtension(task)).toString();
      probe = format.newInstance(path, schema, task);
      probeStart = raw;
      nextStep =
          raw + Math.max(raw / PROBE_DIVISOR, columnar ? Math.min(raw / 4, COLUMNAR_PROBE) : 0);
    }

    private long endProbe(OutputWriter ended) throws IOException {
      probe = null;
      Path path = new Path(ended.path());
      try {
        ended.close();
        return lengthOf(path);
      } finally {
        path.getFileSystem(task.getConfiguration()).delete(path, false);
      }
    }

    /** A small probe overstates the size, so only one taken near the end may close the file. */
    private void planBy(double bytesPerRawByte) {
      double end = FIRST_FILE * target / bytesPerRawByte;
      if (end <= 2.0 * raw) {
        closeAt(end);
      } else {
        nextStep = (long) Math.min(0.75 * end, (double) LONGEST_STEP * raw);
      }
    }

    /** A columnar file larger than its rows is mostly footer, which fewer rows would not cure. */
    private void closeAt(double end) {
      full = Math.max((long) end, columnar ? target / 2 : 1);
      nextStep = Long.MAX_VALUE;
    }

    private void giveUp() {
      nextStep = Long.MAX_VALUE;
      try {
        if (probe != null) {
          endProbe(probe);
        }
      } catch (Exception nothingWasStored) {
        probe = null;
      }
    }

    private long lengthOf(Path path) throws IOException {
      return path.getFileSystem(task.getConfiguration()).getFileStatus(path).getLen();
    }
  }
}
