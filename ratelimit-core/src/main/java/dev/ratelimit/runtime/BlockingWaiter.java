package dev.ratelimit.runtime;

import dev.ratelimit.engine.Waiter;
import dev.ratelimit.support.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * Blocks the caller's thread until a decision is complete. An interrupt ends a wait for a slot or
 * for allowance. It does not end the short wait for the store, because an interrupted caller could
 * then avoid being counted.
 */
public final class BlockingWaiter extends Waiter {

  private final Thread thread = Thread.currentThread();
  private final ThreadPool pool;
  private volatile boolean longWait;

  BlockingWaiter(ThreadPool pool) {
    this.pool = pool;
  }

  /** Returns the result of a decision that was started with this waiter. */
  public <T> T await(CompletableFuture<T> decision) {
    if (!decision.isDone()) {
      var unused = decision.whenComplete((result, failure) -> LockSupport.unpark(thread));
      parkUntilDone(decision);
    }
    return Futures.await(decision);
  }

  @Override
  protected void onWait() {
    longWait = true;
    LockSupport.unpark(thread);
  }

  private void parkUntilDone(CompletableFuture<?> decision) {
    boolean interrupted = false;
    boolean replaced = false;
    try {
      while (!decision.isDone()) {
        if (Thread.interrupted()) {
          interrupted = true;
          cancel();
        } else if (longWait && !replaced) {
          replaced = true;
          pool.waiting(1);
        } else {
          LockSupport.park(this);
        }
      }
    } finally {
      if (replaced) {
        pool.waiting(-1);
      }
      if (interrupted) {
        thread.interrupt();
      }
    }
  }
}
