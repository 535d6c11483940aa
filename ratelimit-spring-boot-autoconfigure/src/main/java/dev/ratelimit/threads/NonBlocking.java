package dev.ratelimit.threads;

import dev.ratelimit.support.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Prepares a decision on a thread that must not block. Code that is about to block calls this class
 * first, which aborts the attempt. The attempt is repeated later, so it must have no side effects.
 */
public final class NonBlocking {

  private static final ThreadLocal<Boolean> ACTIVE = ThreadLocal.withInitial(() -> false);

  /** Abandons an attempt. */
  static final class WouldBlockException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** What it would have waited for; null if it needs a thread that may block. */
    final transient @Nullable CompletableFuture<?> awaited;

    WouldBlockException(@Nullable CompletableFuture<?> awaited) {
      super(null, null, false, false);
      this.awaited = awaited;
    }
  }

  private NonBlocking() {}

  /** Call it before application code that may block. */
  public static void mayBlock() {
    if (ACTIVE.get()) {
      throw new WouldBlockException(null);
    }
  }

  /** Returns the future's value. The repeated attempt must ask for the same future. */
  public static <T> T await(CompletableFuture<T> future) {
    if (!future.isDone() && ACTIVE.get()) {
      throw new WouldBlockException(future);
    }
    return Futures.await(future);
  }

  static <T> T attempt(Supplier<T> work) {
    Boolean outer = ACTIVE.get();
    ACTIVE.set(true);
    try {
      return work.get();
    } finally {
      ACTIVE.set(outer);
    }
  }
}
