package dev.ratelimit.engine;

import dev.ratelimit.store.Daemons;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Subject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** This node's leases, and the thread that looks after them. */
final class Leases {
  /** Beyond this, new subjects are decided exactly. */
  private static final int MAX_LEASES = 100_000;

  static final long SWEEP_MILLIS = 100;
  private static final long CENSUS_MILLIS = 1_000;
  private static final long SECONDS_TO_STOP = 5;

  /** A sweep waits for the store after so many calls, so that requests never queue behind more. */
  private static final int CALLS_AT_ONCE = 128;

  /** Flat, so that a lookup touches little memory. */
  private record Key(Allowance allowance, Subject.Kind kind, String id) {
    Key(Charge charge) {
      this(charge.allowance(), charge.subject().kind(), charge.subject().id());
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key
          && allowance == key.allowance
          && kind == key.kind
          && id.equals(key.id);
    }

    @Override
    public int hashCode() {
      return id.hashCode() * 31 + allowance.hashCode();
    }
  }

  private final Stores stores;
  private final MicroClock clock;
  private final Census census;

  /** Not a cache: a lease must be squared before it goes, and an eviction would cost a busy one. */
  private final Map<Key, Lease> leases = new ConcurrentHashMap<>();

  private final ScheduledExecutorService keeper = Daemons.scheduler("ratelimit-leases-");
  private final AtomicBoolean started = new AtomicBoolean();
  private volatile boolean closed;

  Leases(Stores stores, MicroClock clock) {
    this.stores = stores;
    this.clock = clock;
    this.census = new Census(stores);
  }

  /** Joins the fleet before the first request, so that it knows its share. Blocks. */
  void warmUp() {
    start();
    census.take();
  }

  /**
   * Returns the answer to a charge whose allowance is not exact, or null if the store must give it.
   */
  @Nullable Answer take(Charge charge, boolean spend) {
    Key key = new Key(charge);
    Lease lease = leases.get(key);
    if (lease == null) {
      if (closed || leases.size() >= MAX_LEASES) {
        return null;
      }
      start();
      lease = leases.computeIfAbsent(key, unused -> open(charge));
    }
    long now = clock.nowMicros();
    Answer answer = lease.take(charge, spend, now);
    if (answer == null && lease.isClosed() && leases.remove(key, lease)) {
      return take(charge, spend);
    }
    return answer;
  }

  void learn(Answer answer) {
    Lease lease = leases.get(new Key(answer.charge()));
    if (lease != null) {
      lease.learn(answer, clock.nowMicros());
    }
  }

  /** Drops a subject's leases without squaring them, since its counts are being reset. */
  void discard(Policy policy, String reference) {
    leases.forEach(
        (key, lease) -> {
          if (key.allowance.policy().isSameAs(policy)
              && Subject.reference(key.kind, key.id).equals(reference)) {
            lease.discard();
            leases.remove(key, lease);
          }
        });
  }

  /** Gives back what is unused, and pays what is owed. */
  void close() {
    closed = true;
    keeper.shutdown();
    if (started.get()) {
      try {
        // A sweep or a census in progress would send its calls after the last ones.
        keeper.awaitTermination(SECONDS_TO_STOP, TimeUnit.SECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      sweep(Lease.Urgency.SHUTDOWN);
      census.leave();
    }
  }

  private Lease open(Charge charge) {
    return charge.allowance().consistency() == Consistency.LEASED
        ? new PrepaidLease(charge, stores, census, clock)
        : new PostpaidLease(charge, stores, census, clock);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Neither task throws.
  private void start() {
    if (!started.get() && !started.getAndSet(true)) {
      keeper.scheduleWithFixedDelay(
          census::take, CENSUS_MILLIS, CENSUS_MILLIS, TimeUnit.MILLISECONDS);
      keeper.scheduleWithFixedDelay(
          () -> sweep(leases.size() > MAX_LEASES / 2 ? Lease.Urgency.CROWDED : Lease.Urgency.NONE),
          SWEEP_MILLIS,
          SWEEP_MILLIS,
          TimeUnit.MILLISECONDS);
    }
  }

  /** No request waits for a lease's calls, so it is this that notices a silent store. */
  private void sweep(Lease.Urgency urgent) {
    List<StoreGuard.Pending> calls = new ArrayList<>();
    leases.forEach(
        (key, lease) -> {
          StoreGuard.Pending question = lease.question();
          if (question != null && urgent == Lease.Urgency.SHUTDOWN) {
            question.await();
          } else if (question != null) {
            calls.add(question);
          }
          StoreGuard.Pending sent = lease.tidy(clock.nowMicros(), urgent);
          if (!sent.equals(StoreGuard.Pending.NOTHING)) {
            calls.add(sent);
          }
          if (lease.isClosed()) {
            leases.remove(key, lease);
          }
          if (calls.size() >= CALLS_AT_ONCE) {
            awaitAll(calls);
          }
        });
    awaitAll(calls);
  }

  private static void awaitAll(List<StoreGuard.Pending> calls) {
    calls.forEach(StoreGuard.Pending::await);
    calls.clear();
  }
}
