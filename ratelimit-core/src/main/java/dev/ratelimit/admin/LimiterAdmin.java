package dev.ratelimit.admin;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.BanRule;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Scheduler;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an operator can see and change while the application runs. The methods about a key block,
 * and throw a {@link StoreException} if the store fails.
 */
public final class LimiterAdmin implements DecisionListener {

  private static final int POLLS_PER_POST = 4;

  private final AdminStore store;
  private final LocalState local;
  private final OverrideSync overrides;
  private final TopKeys topKeys;
  private final Scheduler poller;
  private final long pollMicros;
  private final AtomicBoolean started = new AtomicBoolean();

  /** The poller's thread may block. */
  public LimiterAdmin(
      AdminStore store,
      PolicyRegistry policies,
      MicroClock clock,
      Scheduler poller,
      Duration pollInterval,
      LocalState local) {
    this.store = store;
    this.local = local;
    this.overrides =
        new OverrideSync(
            store,
            policies,
            clock,
            (policy, reference) ->
                local.forget(policy, reference, erasable(countersOf(policy, null))));
    this.topKeys = new TopKeys(store, clock, pollInterval.multipliedBy(POLLS_PER_POST));
    this.poller = poller;
    this.pollMicros = TimeUnit.MICROSECONDS.convert(pollInterval);
  }

  /** Loads the overrides, and from then on keeps in step with the fleet. Blocks. */
  public void start() {
    if (!started.getAndSet(true)) {
      unlessDown(overrides::refresh).join();
      poller.repeat(() -> unlessDown(overrides::refresh), pollMicros);
      poller.repeat(() -> unlessDown(topKeys::postIfDue), pollMicros * POLLS_PER_POST);
    }
  }

  @Override
  public void onDecision(ChargeResult result, boolean allowed) {
    result.charge().policy().count(allowed);
    topKeys.count(result.charge(), allowed);
  }

  public OverrideSync overrides() {
    return overrides;
  }

  public TopKeys topKeys() {
    return topKeys;
  }

  /** Returns how a key stands in the store, without changing anything. */
  public KeyUsage inspect(Policy policy, LimitKey named, @Nullable String tier, long cost) {
    LimitKey limitKey = policy.countedKey(named);
    Allowance allowance = policy.charge(limitKey, tier, 1).allowance();
    List<CheckResult> results = peek(allowance.counters(), limitKey, cost);
    BanRule.Counters ban = policy.banCounters();
    // An unlimited key is never asked about, and so never found banned.
    long banMicros =
        ban == null || results.isEmpty()
            ? 0
            : peek(List.of(ban.banned()), limitKey, 1).get(0).waitMicros();
    List<KeyUsage.Usage> usages = new ArrayList<>();
    for (Counter counter : allowance.counters()) {
      CheckResult result = results.get(usages.size());
      usages.add(
          new KeyUsage.Usage(
              counter.limit(),
              result.remaining(),
              time(result.waitMicros()),
              time(result.resetMicros())));
    }
    return new KeyUsage(allowance, usages, time(banMicros));
  }

  /** Returns whether the store holds any use by the key, under any tier. */
  public boolean isInUse(Policy policy, LimitKey named) {
    LimitKey limitKey = policy.countedKey(named);
    return peek(countersOf(policy, limitKey).toList(), limitKey, 1).stream()
        .anyMatch(result -> result.resetMicros() > 0);
  }

  /**
   * Makes a key's allowance whole and lifts its ban, on every node. Requests in progress still
   * count.
   */
  public void reset(Policy policy, LimitKey named) {
    LimitKey limitKey = policy.countedKey(named);
    List<Counter> erased = erasable(countersOf(policy, limitKey));
    // A lease that went back afterwards would refund what others have spent since.
    local.leases().discard(policy, limitKey.reference());
    store.erase(erased, limitKey);
    overrides.announceReset(policy, limitKey);
  }

  private CompletableFuture<Void> unlessDown(Runnable call) {
    try {
      if (store.isSharedAndAvailable()) {
        call.run();
      }
    } catch (StoreException e) {
      // The next round tries again. Requests and probes are what report an outage.
    }
    return Futures.DONE;
  }

  private List<CheckResult> peek(List<Counter> counters, LimitKey limitKey, long cost) {
    return counters.isEmpty()
        ? List.of()
        : store.decide(
            counters.stream()
                .map(
                    counter ->
                        new Check(
                            counter.slowest(),
                            limitKey,
                            Check.Action.PEEK,
                            cost,
                            CheckResult.NEVER))
                .toList());
  }

  /** Returns each count that a key can have, once. */
  private static Stream<Counter> countersOf(Policy policy, @Nullable LimitKey limitKey) {
    List<Allowance> allowances = new ArrayList<>(policy.allowances());
    if (limitKey != null) {
      allowances.add(policy.charge(limitKey, null, 1).allowance());
    }
    BanRule.Counters ban = policy.banCounters();
    Set<String> seen = new HashSet<>();
    return Stream.concat(
            allowances.stream().flatMap(allowance -> allowance.counters().stream()),
            ban == null ? Stream.empty() : Stream.of(ban.refusals(), ban.banned()))
        .flatMap(
            counter ->
                counter.limit() instanceof CalendarQuota quota
                    ? Stream.of(counter, QuotaWarnings.claimFor(counter, quota))
                    : Stream.of(counter))
        .filter(counter -> seen.add(counter.id()));
  }

  private static List<Counter> erasable(Stream<Counter> counters) {
    return counters.filter(counter -> !(counter.limit() instanceof Concurrency)).toList();
  }

  private static Duration time(long micros) {
    return micros == CheckResult.NEVER ? Decision.NEVER : Duration.of(micros, ChronoUnit.MICROS);
  }
}
