package dev.bellows.write;

import dev.bellows.catalyst.Scala;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import org.apache.commons.io.input.ClassLoaderObjectInputStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.util.AccumulatorV2;

/**
 * Makes copies of an RDD as the driver had it. Spark gives each task its own, so what the user's
 * functions hold, such as a seeded generator or a client, starts anew with each partition.
 */
final class FreshCopies implements Serializable {
  private static final long serialVersionUID = 1;

  /** The copies share the task's accumulators, since the SQL tab takes one update from a task. */
  private record Accumulator(long id) implements Serializable {}

  private final byte[] original;

  FreshCopies(RDD<InternalRow> rows) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out =
        new ObjectOutputStream(bytes) {
          {
            enableReplaceObject(true);
          }

          @Override
          protected Object replaceObject(Object part) {
            return part instanceof AccumulatorV2<?, ?> shared ? new Accumulator(shared.id()) : part;
          }
        }) {
      out.writeObject(rows);
    } catch (IOException notSerializable) {
      throw new UncheckedIOException(notSerializable);
    }
    this.original = bytes.toByteArray();
  }

  @SuppressWarnings("unchecked") // The constructor wrote one.
  RDD<InternalRow> next(TaskContext task) {
    try (ObjectInputStream in =
        new ClassLoaderObjectInputStream(
            Thread.currentThread().getContextClassLoader(), new ByteArrayInputStream(original)) {
          {
            enableResolveObject(true);
          }

          @Override
          protected Object resolveObject(Object part) {
            return part instanceof Accumulator shared ? accumulatorOf(task, shared.id()) : part;
          }
        }) {
      return (RDD<InternalRow>) in.readObject();
    } catch (IOException | ClassNotFoundException failure) {
      return ExceptionUtils.rethrow(failure);
    }
  }

  private static Object accumulatorOf(TaskContext task, long id) {
    return Scala.stream(task.taskMetrics().accumulators())
        .filter(accumulator -> accumulator.id() == id)
        .findFirst()
        .orElseThrow();
  }
}
