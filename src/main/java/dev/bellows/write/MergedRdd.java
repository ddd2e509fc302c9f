package dev.bellows.write;

import dev.bellows.catalyst.Scala;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * Starts as its input, partition for partition. A partition whose task has not been submitted can
 * then be made to stand for a run of the input's, which it reads in order.
 */
final class MergedRdd extends RDD<InternalRow> {
  private static final long serialVersionUID = 1;

  private final RDD<InternalRow> input;
  private final int inputPartitions;
  private final transient Slot[] slots;
  private volatile @Nullable FreshCopies copies;

  private MergedRdd(RDD<InternalRow> input, Slot[] slots) {
    super(
        input.context(),
        Scala.<Dependency<?>>seqOf(new OnRuns(input, slots)),
        input.elementClassTag());
    this.input = input;
    this.inputPartitions = slots.length;
    this.slots = slots;
  }

  static MergedRdd over(RDD<InternalRow> input) {
    return new MergedRdd(
        input, Arrays.stream(input.partitions()).map(Slot::new).toArray(Slot[]::new));
  }

  RDD<InternalRow> input() {
    return input;
  }

  /** For an input that may run the user's code. */
  void copyInputForEachPartition() {
    copies = new FreshCopies(input);
  }

  /** Gives the partitions from {@code first} on a run each, of these lengths. */
  void merge(int first, List<Integer> lengths) {
    TaskIdentity.checkAvailable();
    int next = first;
    for (int i = 0; i < lengths.size(); i++) {
      slots[first + i].run = Arrays.copyOfRange(input.partitions(), next, next + lengths.get(i));
      slots[first + i].merged = true;
      next += lengths.get(i);
    }
  }

  @Override
  public Partition[] getPartitions() {
    return Arrays.copyOf(slots, slots.length, Partition[].class);
  }

  @Override
  public scala.collection.Iterator<InternalRow> compute(Partition partition, TaskContext task) {
    Slot slot = (Slot) partition;
    if (!slot.merged) {
      return input.iterator(slot.run[0], task);
    }
    FreshCopies fresh = copies;
    TaskIdentity own = TaskIdentity.of(task);
    List<Supplier<scala.collection.Iterator<InternalRow>>> steps = new ArrayList<>();
    for (Partition part : slot.run) {
      steps.add(
          () -> {
            new TaskIdentity(part.index(), inputPartitions).giveTo(task);
            return (fresh == null ? input : fresh.next(task)).iterator(part, task);
          });
    }
    steps.add(
        () -> {
          own.giveTo(task);
          return Scala.<InternalRow>seq(List.of()).iterator();
        });
    return Scala.seq(steps).iterator().flatMap(step -> step.get());
  }

  private static final class Slot implements Partition {
    private static final long serialVersionUID = 1;

    private final int index;
    private volatile Partition[] run;
    private volatile boolean merged;

    Slot(Partition own) {
      this.index = own.index();
      this.run = new Partition[] {own};
    }

    @Override
    public int index() {
      return index;
    }
  }

  /** Spark places a task near its data by this. */
  private static final class OnRuns extends NarrowDependency<InternalRow> {
    private static final long serialVersionUID = 1;

    private final transient Slot[] slots;

    OnRuns(RDD<InternalRow> input, Slot[] slots) {
      super(input);
      this.slots = slots;
    }

    @Override
    public Seq<Object> getParents(int partition) {
      return Scala.seq(Arrays.stream(slots[partition].run).map(Partition::index).toList());
    }
  }
}
