package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.store.CalendarQuota;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Concurrency;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Daemons;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * What an operator can see and change while the application runs. The methods about a key block,
 * and throw a {@link StoreException} if the store fails.
 */
public final class Operations {

  private static final Log log = LogFactory.getLog(Operations.class);
  private static final int POLLS_PER_TURN = 4;

  private final Stores stores;
  private final Leases leases;
  private final RefusalMemory refusals;
  private final Overrides overrides;
  private final TopKeys topKeys;
  private final long pollMillis;
  private final ScheduledExecutorService poller = Daemons.scheduler("ratelimit-sync-");
  private final AtomicBoolean started = new AtomicBoolean();

  Operations(
      Stores stores,
      Policies policies,
      Leases leases,
      RefusalMemory refusals,
      MicroClock clock,
      Duration pollInterval) {
    this.stores = stores;
    this.leases = leases;
    this.refusals = refusals;
    this.overrides = new Overrides(stores, policies, clock, this::forget);
    this.topKeys = new TopKeys(stores, clock, pollInterval.multipliedBy(POLLS_PER_TURN));
    this.pollMillis = pollInterval.toMillis();
  }

  public Overrides overrides() {
    return overrides;
  }

  public TopKeys topKeys() {
    return topKeys;
  }

  /** Returns how a key stands in the store, without changing anything. */
  public KeyState look(Policy policy, Subject subject, @Nullable String tier, long cost) {
    Allowance allowance = policy.charge(subject, tier, 1).allowance();
    List<Verdict> verdicts = peek(allowance.counters(), subject, cost);
    Ban.Counters ban = policy.banCounters();
    // An unlimited key is never asked about, and so never found banned.
    long banMicros =
        ban == null || verdicts.isEmpty()
            ? 0
            : peek(List.of(ban.shutOut()), subject, 1).get(0).waitMicros();
    List<KeyState.Usage> usages = new ArrayList<>();
    for (Counter counter : allowance.counters()) {
      Verdict verdict = verdicts.get(usages.size());
      usages.add(
          new KeyState.Usage(
              counter.limit(),
              verdict.remaining(),
              time(verdict.waitMicros()),
              time(verdict.resetMicros())));
    }
    return new KeyState(allowance, usages, time(banMicros));
  }

  /** Returns whether the store holds any use by the key, under any tier. */
  public boolean isInUse(Policy policy, Subject subject) {
    return peek(countersOf(policy, subject).toList(), subject, 1).stream()
        .anyMatch(verdict -> verdict.resetMicros() > 0);
  }

  /**
   * Makes a key's allowance whole and lifts its ban, on every node. Requests in progress still
   * count.
   */
  public void reset(Policy policy, Subject subject) {
    List<Counter> erased = erasable(countersOf(policy, subject));
    // A lease that went back afterwards would refund what others have spent since.
    leases.discard(policy, subject.reference());
    stores.erase(erased, subject);
    overrides.announceReset(policy, subject);
  }

  /** Loads the overrides, and from then on keeps in step with the fleet. Blocks. */
  @SuppressWarnings("FutureReturnValueIgnored") // Neither task throws.
  void start() {
    if (stores.isRemote() && !started.getAndSet(true)) {
      Runnable poll = unlessDown(overrides::refresh);
      poll.run();
      long turnMillis = pollMillis * POLLS_PER_TURN;
      poller.scheduleWithFixedDelay(poll, pollMillis, pollMillis, TimeUnit.MILLISECONDS);
      poller.scheduleWithFixedDelay(
          unlessDown(topKeys::takeTurn), turnMillis, turnMillis, TimeUnit.MILLISECONDS);
    }
  }

  void close() {
    poller.shutdownNow();
  }

  private Runnable unlessDown(Runnable call) {
    return () -> {
      try {
        if (stores.boardsAreUp()) {
          call.run();
        }
      } catch (StoreException e) {
        // The next round tries again. Requests and probes are what report an outage.
      } catch (RuntimeException e) {
        log.warn("This node could not keep in step with the others, and will try again.", e);
      }
    };
  }

  /** Drops what this node has kept of a key that has been reset. */
  private void forget(Policy policy, String reference) {
    leases.discard(policy, reference);
    refusals.forgetAll();
    stores.eraseFallback(erasable(countersOf(policy, null)), reference);
  }

  private List<Verdict> peek(List<Counter> counters, Subject subject, long cost) {
    return counters.isEmpty()
        ? List.of()
        : stores.insist(
            counters.stream()
                .map(
                    counter ->
                        new Check(
                            counter.slowest(), subject, Check.Action.PEEK, cost, Verdict.NEVER))
                .toList());
  }

  /** Returns each count that a key can have, once. */
  private static Stream<Counter> countersOf(Policy policy, @Nullable Subject subject) {
    List<Allowance> allowances = new ArrayList<>(policy.allowances());
    if (subject != null) {
      allowances.add(policy.charge(subject, null, 1).allowance());
    }
    Ban.Counters ban = policy.banCounters();
    Set<String> seen = new HashSet<>();
    return Stream.concat(
            allowances.stream().flatMap(allowance -> allowance.counters().stream()),
            ban == null ? Stream.empty() : Stream.of(ban.refusals(), ban.shutOut()))
        .flatMap(
            counter ->
                counter.limit() instanceof CalendarQuota quota
                    ? Stream.of(counter, KeyNews.warningOf(counter, quota))
                    : Stream.of(counter))
        .filter(counter -> seen.add(counter.id()));
  }

  private static List<Counter> erasable(Stream<Counter> counters) {
    return counters.filter(counter -> !(counter.limit() instanceof Concurrency)).toList();
  }

  private static Duration time(long micros) {
    return micros == Verdict.NEVER ? Decision.NEVER : Duration.of(micros, ChronoUnit.MICROS);
  }
}
