package dev.ratelimit.admin;

import dev.ratelimit.Decision;
import dev.ratelimit.admin.events.WarningClaims;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.BanRule;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.policy.Threshold;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.Lists;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.support.Scheduler;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/**
 * The operations that let an operator inspect and change limits at run time. The methods that take
 * a key block, and throw a {@link StoreException} if the store fails.
 */
public final class LimiterAdmin implements DecisionListener {

  private static final int POLLS_PER_POST = 4;

  private final AdminStore store;
  private final LocalState local;
  private final OverrideSync overrides;
  private final TopKeys topKeys;
  private final UsageReader usage;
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
      LocalState local,
      UsageReader usage) {
    this.store = store;
    this.local = local;
    this.overrides =
        new OverrideSync(
            store,
            policies,
            clock,
            (policy, reference) ->
                local.forget(policy, reference, erasable(countersOf(policy, policy.allowances()))));
    this.topKeys = new TopKeys(store, clock, pollInterval.multipliedBy(POLLS_PER_POST));
    this.usage = usage;
    this.poller = poller;
    this.pollMicros = TimeUnit.MICROSECONDS.convert(pollInterval);
  }

  /** Loads the overrides, and starts syncing with the other nodes. Blocks. */
  public void start() {
    if (!started.getAndSet(true)) {
      unlessDown(overrides::sync).join();
      poller.repeat(() -> unlessDown(overrides::sync), pollMicros);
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

  public UsageReader usage() {
    return usage;
  }

  /** Returns a key's usage from the store. Nothing is charged. */
  public KeyUsage inspect(Policy policy, LimitKey named, Terms terms, long cost) {
    LimitKey limitKey = policy.countedKey(named);
    Allowance allowance = policy.charge(limitKey, terms, 1).allowance();
    List<CheckResult> results = peek(allowance.counters(), limitKey, cost);
    BanRule.Counters ban = allowance.banCounters();
    long banMicros =
        ban == null || results.isEmpty()
            ? 0
            : peek(List.of(ban.banned()), limitKey, 1).get(0).waitMicros();
    List<KeyUsage.LimitState> usages = new ArrayList<>();
    for (Limit written : allowance.limits().list()) {
      int index = allowance.counterIndexOf(usages.size());
      CheckResult result = results.get(index);
      Limit counted = allowance.counters().get(index).limit();
      long used = result.used(counted);
      // Of the quotas that share a count, only the strictest refuses.
      boolean refuses = written.canRefuse() && written.capacity() == counted.capacity();
      usages.add(
          new KeyUsage.LimitState(
              written,
              used,
              Math.max(0, written.capacity() - used),
              time(refuses ? result.waitMicros() : 0),
              time(result.resetMicros())));
    }
    return new KeyUsage(allowance, usages, time(banMicros));
  }

  /** Returns whether the store holds any use by the key, under its override or any tier. */
  public boolean isInUse(Policy policy, LimitKey named) {
    LimitKey limitKey = policy.countedKey(named);
    List<Allowance> allowances = allowancesOf(policy, limitKey, Terms.ofTier(null));
    return peek(countersOf(policy, allowances).toList(), limitKey, 1).stream()
        .anyMatch(result -> result.resetMicros() > 0);
  }

  /**
   * Restores a key's full allowance and lifts its ban, on every node. Held concurrency permits and
   * a quota's closed period are kept.
   */
  public void reset(Policy policy, LimitKey named, Terms terms) {
    LimitKey limitKey = policy.countedKey(named);
    List<Allowance> allowances = allowancesOf(policy, limitKey, terms);
    List<Counter> counters = erasable(countersOf(policy, allowances));
    // Discard the leases first. Returning one after the reset would refund what others have spent
    // since.
    local.leases().discard(policy, limitKey.reference());
    List<Counter> erased = new ArrayList<>();
    for (Counter counter : counters) {
      erased.addAll(
          counter.hasClosedPeriod() ? resetQuota(counter, limitKey, allowances) : List.of(counter));
    }
    store.erase(erased, limitKey);
    local.forgetCopies(counters, limitKey);
    overrides.announceReset(policy, limitKey);
  }

  /** Refunds the current period's usage, and returns the counters of its warning claims. */
  private List<Counter> resetQuota(Counter quota, LimitKey limitKey, List<Allowance> allowances) {
    List<CheckResult> periods =
        store.decide(
            List.of(
                new Check(quota, limitKey, Check.Action.PEEK, 0, 0),
                Check.readingClosed(quota, limitKey)));
    CheckResult present = periods.get(0);
    if (present.used(quota.limit()) > 0) {
      var unused =
          store.decide(
              List.of(new Check(quota, limitKey, Check.Action.ADJUST, -Limit.MAX_USED, 0)));
    }
    List<Threshold> thresholds = allowances.get(0).policy().behavior().warnAt();
    return allowances.stream()
        .flatMap(allowance -> allowance.limits().list().stream())
        .filter(limit -> limit.shape().equals(quota.limit().shape()))
        .distinct()
        .flatMap(
            written ->
                thresholds.stream()
                    .map(
                        threshold ->
                            WarningClaims.of(
                                quota,
                                (CalendarQuota) written,
                                threshold,
                                periods.get(1).receipt(),
                                present.receipt())))
        .flatMap(List::stream)
        .toList();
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
                            counter.readOnly(),
                            limitKey,
                            Check.Action.PEEK,
                            cost,
                            CheckResult.NEVER))
                .toList());
  }

  /**
   * Returns every allowance that the key may have used. The one in force comes first, because it
   * has the caller's anchor.
   */
  private static List<Allowance> allowancesOf(Policy policy, LimitKey limitKey, Terms terms) {
    return Lists.concat(
        List.of(
            policy.charge(limitKey, terms, 1).allowance(), policy.ownAllowance(limitKey, terms)),
        List.copyOf(policy.allowances()));
  }

  /** Returns each count of these allowances and of the ban, once. */
  private static Stream<Counter> countersOf(Policy policy, Collection<Allowance> allowances) {
    BanRule.Counters ban = policy.banCounters();
    Set<String> seen = new HashSet<>();
    return Stream.concat(
            allowances.stream().flatMap(allowance -> allowance.counters().stream()),
            ban == null ? Stream.empty() : Stream.of(ban.refusals(), ban.banned()))
        .filter(counter -> seen.add(counter.id()));
  }

  private static List<Counter> erasable(Stream<Counter> counters) {
    return counters.filter(counter -> !(counter.limit() instanceof Concurrency)).toList();
  }

  private static Duration time(long micros) {
    return micros == CheckResult.NEVER ? Decision.NEVER : Duration.of(micros, ChronoUnit.MICROS);
  }
}
