package dev.ratelimit.support;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** Runs asynchronous steps one at a time, in order. It is a lock that no thread waits for. */
public final class Sequence {

  private final AtomicReference<CompletableFuture<Void>> last = new AtomicReference<>(Futures.DONE);

  /** Starts the step once all earlier ones are done: on this thread if they are already. */
  public <T> CompletableFuture<T> next(Supplier<CompletableFuture<T>> step) {
    CompletableFuture<Void> before = requireNonNull(last.get());
    CompletableFuture<Void> ended = new CompletableFuture<>();
    if (!before.isDone() || !last.compareAndSet(before, ended)) {
      return enqueue(step);
    }
    CompletableFuture<T> result;
    try {
      result = step.get();
    } catch (RuntimeException | Error e) {
      result = CompletableFuture.failedFuture(e);
    }
    if (result.isDone()) {
      ended.complete(null);
      return result;
    }
    return result.whenComplete((value, failure) -> ended.complete(null));
  }

  private <T> CompletableFuture<T> enqueue(Supplier<CompletableFuture<T>> step) {
    // Completing the next step's future from a callback would deepen the stack with each step.
    CompletableFuture<CompletableFuture<Void>> started = new CompletableFuture<>();
    CompletableFuture<Void> previous =
        requireNonNull(last.getAndSet(started.thenCompose(ended -> ended)));
    CompletableFuture<T> result = previous.thenCompose(ended -> step.get());
    started.complete(result.handle((value, failure) -> null));
    return result;
  }
}
