package dev.ratelimit.engine.lease;

import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Scheduler;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** This node's leases, and their upkeep in the background. */
public final class Leases {

  /** Beyond this, new keys are decided exactly. */
  private static final int MAX_LEASES = 100_000;

  private static final long HEARTBEAT_MICROS = 1_000_000;

  /**
   * A sweep pauses at this many calls in flight, so that requests do not queue behind a long run of
   * them.
   */
  private static final int CALLS_AT_ONCE = 128;

  private final LeaseStore store;
  private final MicroClock clock;
  private final Scheduler scheduler;
  private final NodeCount nodeCount;
  private final SweepQueue sweeps = new SweepQueue();

  /**
   * A plain map, because a lease must be reconciled before it is removed, and a cache could evict a
   * busy one.
   */
  private final Map<LeaseKey, Lease> leases = new ConcurrentHashMap<>();

  private final AtomicBoolean started = new AtomicBoolean();
  private volatile boolean closed;

  public Leases(Store store, MicroClock clock, Scheduler scheduler) {
    this.store = new LeaseStore(store);
    this.clock = clock;
    this.scheduler = scheduler;
    this.nodeCount = new NodeCount(this.store);
  }

  /** Returns the limit by which nodes count each other. */
  public static Limit nodeLimit() {
    return NodeCount.NODES.limit();
  }

  /** Returns how many nodes this one knows of, itself included. */
  public long nodes() {
    return nodeCount.nodes();
  }

  /** Joins the fleet before the first request, so that this node knows its share. */
  public CompletableFuture<Void> warmUp() {
    start();
    return heartbeat();
  }

  /** Drops a key's leases without reconciling them, since its counts are being reset. */
  public void discard(Policy policy, String reference) {
    leases.forEach(
        (key, lease) -> {
          if (key.allowance().policy().isSameAs(policy)
              && LimitKey.reference(key.kind(), key.id()).equals(reference)) {
            lease.discard();
            leases.remove(key, lease);
          }
        });
  }

  /** Gives back what is unused, pays what is owed, and leaves the fleet. */
  public CompletableFuture<Void> close() {
    synchronized (this) {
      closed = true;
    }
    if (!started.get()) {
      return Futures.DONE;
    }
    return sweep(leases.values().iterator(), Lease.Urgency.SHUTDOWN)
        .thenRun(nodeCount::leave)
        .thenCompose(left -> store.idle());
  }

  /**
   * Returns the result of a charge whose allowance is not exact, or null if the store must decide.
   */
  @Nullable ChargeResult take(Charge charge, boolean spend) {
    LeaseKey key = new LeaseKey(charge);
    Lease lease = leases.get(key);
    if (lease == null) {
      if (closed || leases.size() >= MAX_LEASES) {
        return null;
      }
      start();
      lease = leases.computeIfAbsent(key, unused -> open(key, charge));
      sweeps.visitAfter(lease, Long.MAX_VALUE);
      if (closed) {
        // The shutdown's sweep may have missed it.
        lease.maintain(clock.nowMicros(), Lease.Urgency.SHUTDOWN);
      }
    }
    ChargeResult result = lease.take(charge, spend, clock.nowMicros());
    return result == null && lease.closed && leases.remove(key, lease)
        ? take(charge, spend)
        : result;
  }

  void learn(ChargeResult result) {
    Lease lease = leases.get(new LeaseKey(result.charge()));
    if (lease != null) {
      lease.learn(result, clock.nowMicros());
    }
  }

  private Lease open(LeaseKey key, Charge charge) {
    return charge.allowance().consistency() == Consistency.LEASED
        ? new PrefetchLease(key, charge, store, nodeCount, sweeps, clock)
        : new WriteBehindLease(key, charge, store, nodeCount, sweeps, clock);
  }

  private void start() {
    if (!started.get() && !started.getAndSet(true)) {
      scheduler.repeat(this::heartbeat, HEARTBEAT_MICROS);
      scheduler.repeat(
          () ->
              sweep(
                  sweeps.next().iterator(),
                  leases.size() > MAX_LEASES / 2 ? Lease.Urgency.CROWDED : Lease.Urgency.NONE),
          SweepQueue.SWEEP_MICROS);
    }
  }

  /** The monitor keeps a heartbeat from following the call by which the node leaves. */
  private synchronized CompletableFuture<Void> heartbeat() {
    if (!closed) {
      nodeCount.heartbeat();
    }
    return store.currentCallsEnded();
  }

  private CompletableFuture<Void> sweep(Iterator<Lease> rest, Lease.Urgency urgency) {
    while (rest.hasNext()) {
      Lease lease = rest.next();
      lease.maintain(clock.nowMicros(), urgency);
      if (lease.closed) {
        leases.remove(lease.key, lease);
      }
      if (store.callsInFlight() >= CALLS_AT_ONCE) {
        return store
            .currentCallsEnded()
            .thenComposeAsync(ended -> sweep(rest, urgency), task -> scheduler.schedule(task, 0));
      }
    }
    return Futures.DONE;
  }
}
