package dev.bellows.filter;

import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.util.LongAccumulator;
import scala.Function1;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** Opens a split with key ranges among its filters: keeps them out of the log, and counts. */
record PruningReader(
    Function1<PartitionedFile, Iterator<InternalRow>> reader, LongAccumulator emptySplits)
    implements Function1<PartitionedFile, Iterator<InternalRow>>, Serializable {

  @Override
  public Iterator<InternalRow> apply(PartitionedFile split) {
    ReaderLogs.muteForThisTask();
    return new Counted<>(reader.apply(split), emptySplits);
  }

  @Override
  public String toString() {
    return "PruningReader";
  }

  /** Of any type, since a columnar reader passes its batches off as rows. */
  private static final class Counted<T> extends AbstractIterator<T> implements Closeable {
    private final Iterator<T> rows;
    private final LongAccumulator emptySplits;
    private boolean counted;

    Counted(Iterator<T> rows, LongAccumulator emptySplits) {
      this.rows = rows;
      this.emptySplits = emptySplits;
    }

    @Override
    public boolean hasNext() {
      boolean hasNext = rows.hasNext();
      if (!counted) {
        counted = true;
        emptySplits.add(hasNext ? 0 : 1);
      }
      return hasNext;
    }

    @Override
    public T next() {
      return rows.next();
    }

    @Override
    public void close() throws IOException {
      if (rows instanceof Closeable open) {
        open.close();
      }
    }
  }
}
