package dev.ratelimit.engine;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Represents the caller of one decision, and lets it cancel a wait for a slot or for allowance.
 * Thread-safe.
 */
public class Waiter {

  private volatile boolean cancelled;
  private volatile @Nullable CompletableFuture<Boolean> wait;

  /**
   * Ends the current wait and any later one with a refusal. A call to the store still completes.
   */
  public final void cancel() {
    cancelled = true;
    CompletableFuture<Boolean> current = wait;
    if (current != null) {
      current.complete(false);
    }
  }

  public final boolean isCancelled() {
    return cancelled;
  }

  /** Is called, on any thread, when a wait begins. */
  protected void onWait() {}

  final void begin(CompletableFuture<Boolean> next) {
    wait = next;
    if (cancelled) {
      next.complete(false);
    }
    onWait();
  }
}
