package dev.bellows.write;

import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.exception.ExceptionUtils;
import java.util.concurrent.ExecutionException;
import org.apache.spark.FutureAction;
import org.apache.spark.util.ThreadUtils;
import static java.util.Objects.requireNonNull;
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
