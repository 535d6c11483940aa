package dev.ratelimit.support;

import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

/** Helpers for futures, which in the engine are often complete already. */
public final class Futures {

  public static final CompletableFuture<Void> DONE = CompletableFuture.allOf();

  private Futures() {}

  /** As {@code thenCompose}, but with no further future if the first is complete. */
  public static <T, R> CompletableFuture<R> then(
      CompletableFuture<T> first, Function<T, CompletableFuture<R>> next) {
    return first.isDone() && !first.isCompletedExceptionally()
        ? next.apply(first.join())
        : first.thenCompose(next);
  }

  public static CompletableFuture<Void> all(Collection<? extends CompletableFuture<?>> futures) {
    return futures.isEmpty()
        ? DONE
        : CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
  }

  /** Returns the exception that a stage threw, without the wrapper that later stages add. */
  public static Throwable unwrap(Throwable failure) {
    return failure instanceof CompletionException && failure.getCause() != null
        ? failure.getCause()
        : failure;
  }

  /** Blocks until the future is done, and throws its own exception if it failed. */
  public static <T> T await(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }
}
