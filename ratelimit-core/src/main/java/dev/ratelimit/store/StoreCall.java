package dev.ratelimit.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The future of a call to a store. Even after a timeout, it can report that the call charged
 * nothing.
 */
public final class StoreCall extends CompletableFuture<List<CheckResult>> {
  private @Nullable CompletableFuture<Void> notCharged;

  /** Notes that the call has been dropped before it was run. */
  public void dropped() {
    notCharged().complete(null);
  }

  /** Completes if the call turns out to have charged nothing, and otherwise never. */
  public synchronized CompletableFuture<Void> notCharged() {
    if (notCharged == null) {
      notCharged = new CompletableFuture<>();
    }
    return notCharged;
  }

  @Override
  public boolean complete(List<CheckResult> results) {
    boolean inTime = super.complete(results);
    if (!inTime && !CheckResult.allFit(results)) {
      dropped();
    }
    return inTime;
  }

  @Override
  public boolean completeExceptionally(Throwable failure) {
    if (failure instanceof StoreException known && !known.mayHaveRun()) {
      dropped();
    }
    return super.completeExceptionally(failure);
  }
}
