package dev.bellows.write;

import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.Scala;
import java.io.Serializable;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.BiConsumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.FutureAction;
import org.apache.spark.rdd.RDD;
import org.apache.spark.util.ThreadUtils;
import scala.Function1;
import scala.runtime.BoxedUnit;

/** A Spark job that was submitted without waiting for it. */
final class RunningJob<T> {
  private final FutureAction<T> job;
  private final CompletableFuture<T> end = new CompletableFuture<>();

  RunningJob(FutureAction<T> job) {
    this.job = job;
    job.onComplete(
        result ->
            result.isSuccess()
                ? end.complete(result.get())
                : end.completeExceptionally(result.failed().get()),
        ThreadUtils.sameThread());
  }

  /** What a task makes of its partition. Spark ships a class faster than it does a lambda. */
  interface Work<T, R> extends Function1<scala.collection.Iterator<T>, R>, Serializable {}

  /** The scheduler's thread calls {@code onResult} with each partition as its task ends. */
  static <T, R> RunningJob<?> submit(
      RDD<T> rows, Work<T, R> work, List<Integer> partitions, BiConsumer<Integer, R> onResult) {
    return new RunningJob<>(
        rows.context()
            .submitJob(
                rows,
                work,
                Scala.<Object>seq(partitions),
                (position, result) -> {
                  onResult.accept(partitions.get((Integer) position), result);
                  return BoxedUnit.UNIT;
                },
                () -> BoxedUnit.UNIT));
  }

  /** Throws what a blocking job would throw, and leaves no task running when it does. */
  T await() {
    return waitFor(end);
  }

  /** Waits for the job, or only until the event. */
  void awaitOr(CompletableFuture<?> event) {
    waitFor(CompletableFuture.anyOf(end, event));
  }

  /** Waits for both jobs, unless one fails. */
  void awaitWith(RunningJob<?> other) {
    try {
      awaitOr(other.end);
      await();
      other.await();
    } finally {
      other.cancel();
    }
  }

  void cancel() {
    if (!end.isDone()) {
      job.cancel();
    }
  }

  private <R> R waitFor(CompletableFuture<R> event) {
    try {
      return event.get();
    } catch (ExecutionException | InterruptedException failure) {
      cancel();
      return ExceptionUtils.rethrow(
          failure instanceof ExecutionException ? requireNonNull(failure.getCause()) : failure);
    }
  }
}
