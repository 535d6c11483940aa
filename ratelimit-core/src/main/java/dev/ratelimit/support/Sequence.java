package dev.ratelimit.support;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** Runs asynchronous steps one at a time, in order. It is a lock that no thread waits for. */
public final class Sequence {

  private final AtomicReference<CompletableFuture<Void>> last = new AtomicReference<>(Futures.DONE);

  /** Starts the step once all earlier ones are done: on this thread if they are already. */
  @SuppressWarnings("FutureReturnValueIgnored") // The caller gets the step's outcome.
  public <T> CompletableFuture<T> next(Supplier<CompletableFuture<T>> step) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    CompletableFuture<T> result =
        requireNonNull(last.getAndSet(done)).thenCompose(previous -> step.get());
    result.whenComplete((value, failure) -> done.complete(null));
    return result;
  }
}
