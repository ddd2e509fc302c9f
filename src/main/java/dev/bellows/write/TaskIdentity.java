package dev.bellows.write;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContextImpl;

/**
 * The partition that a task's context names. The user's code makes ids and seeds from it, so a
 * merged task goes by the id of each partition while it reads that. Spark has no call for this.
 */
record TaskIdentity(int partitionId, int numPartitions) {
  private static final Field PARTITION_ID = field("partitionId");
  private static final Field NUM_PARTITIONS = field("numPartitions");

  /** Loading this class fails on a Spark without the fields, and should do so on the driver. */
  static void checkAvailable() {}

  static TaskIdentity of(TaskContext task) {
    return new TaskIdentity(task.partitionId(), task.numPartitions());
  }

  void giveTo(TaskContext task) {
    try {
      PARTITION_ID.setInt(task, partitionId);
      NUM_PARTITIONS.setInt(task, numPartitions);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("The fields were made accessible", e);
    }
  }

  private static Field field(String name) {
    return requireNonNull(FieldUtils.getDeclaredField(TaskContextImpl.class, name, true), name);
  }
}
