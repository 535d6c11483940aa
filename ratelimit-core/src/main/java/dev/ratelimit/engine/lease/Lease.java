package dev.ratelimit.engine.lease;

import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.Checks;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.MicroClock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What this node may spend of one key's allowance without asking the store.
 *
 * <p>It serves requests from local blocks of permits, and reconciles each block with the store in
 * the background. The two kinds differ in when a block is paid for. State changes under the lease's
 * monitor. Calls to the store are sent outside of it, since they can run other leases' callbacks.
 */
abstract sealed class Lease permits PrefetchLease, WriteBehindLease {

  /** Permits that are reconciled with the store together. Guarded by their lease. */
  class Block implements ChargeResult.Block {
    /**
     * For a prefetched block, the permits that are left. For a write-behind block, the permits
     * spent, as a negative number.
     */
    long balance;

    boolean reconciled;

    volatile CompletableFuture<Void> paymentSent = Futures.DONE;

    @Override
    public CompletableFuture<Void> paymentSent() {
      return paymentSent;
    }

    @Override
    public boolean takeBack(long amount) {
      synchronized (Lease.this) {
        balance += reconciled ? 0 : amount;
        return !reconciled;
      }
    }
  }

  /** How readily a lease is given up. */
  enum Urgency {
    NONE,
    CROWDED,
    SHUTDOWN
  }

  final LeaseKey key;
  final LeaseStore store;
  final SweepQueue sweeps;
  final NodeCount nodeCount;
  final MicroClock clock;
  UsageEstimate estimate;
  long usedMicros;

  /** Set when the lease has ended and is to be removed. */
  volatile boolean closed;

  /** Belongs to the {@link SweepQueue}. */
  volatile long nextSweep = Long.MAX_VALUE;

  private boolean callInFlight;

  Lease(
      LeaseKey key,
      Charge first,
      LeaseStore store,
      NodeCount nodeCount,
      SweepQueue sweeps,
      MicroClock clock) {
    this.key = key;
    this.store = store;
    this.sweeps = sweeps;
    this.nodeCount = nodeCount;
    this.clock = clock;
    this.usedMicros = clock.nowMicros();
    this.estimate = UsageEstimate.whole(first, usedMicros);
  }

  /** Returns the result, or null if the store must decide. */
  abstract @Nullable ChargeResult take(Charge charge, boolean spend, long now);

  /** Reconciles the blocks that are due. Then it closes the lease, or asks for a further visit. */
  abstract void maintain(long now, Urgency urgency);

  /** Closes the lease without returning unused permits or paying for spent ones. */
  abstract void discard();

  /** Updates the lease with the store's result for a request that the lease did not decide. */
  abstract void learn(ChargeResult result, long now);

  /**
   * Claims the lease's one call in flight, if it is free. Hold the monitor, and then call {@link
   * #callStore}.
   */
  boolean claimCall() {
    boolean free = !callInFlight;
    callInFlight = true;
    return free;
  }

  boolean hasCallInFlight() {
    return callInFlight;
  }

  /**
   * Runs {@code onResult} under the monitor, with null if the store fails, and then {@code
   * afterwards}.
   */
  void callStore(
      Charge charge,
      AcquireOptions options,
      Consumer<@Nullable ChargeResult> onResult,
      Runnable afterwards) {
    store.call(
        Checks.of(List.of(charge), options),
        checks -> {
          synchronized (this) {
            callInFlight = false;
            ChargeResult result =
                checks == null
                    ? null
                    : new ChargeResult(charge, List.copyOf(checks), DecisionSource.STORE);
            if (result != null) {
              estimate = new UsageEstimate(result, clock.nowMicros());
            }
            onResult.accept(result);
          }
          afterwards.run();
        });
  }
}
