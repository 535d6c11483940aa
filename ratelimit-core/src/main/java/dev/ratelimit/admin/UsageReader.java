package dev.ratelimit.admin;

import dev.ratelimit.Usage;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.policy.Terms;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.MicroClock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a caller has used. It spends nothing, never blocks, and does not fail when Redis does.
 */
public final class UsageReader {

  /** A policy, and the key by which it counts the caller. */
  public record PolicyKey(Policy policy, LimitKey limitKey) {}

  private record Reading(List<Usage.LimitUsage> limits, boolean estimated) {}

  private final PolicyRegistry policies;
  private final Store store;
  private final @Nullable MemoryStore fallback;
  private final MicroClock clock;

  /**
   * Creates a reader.
   *
   * @param store the store that requests use, so that this node's backlog reaches Redis before the
   *     read
   * @param fallback this node's copy; null if memory is the configured store
   */
  public UsageReader(
      PolicyRegistry policies, Store store, @Nullable MemoryStore fallback, MicroClock clock) {
    this.policies = policies;
    this.store = store;
    this.fallback = fallback;
    this.clock = clock;
  }

  /**
   * The future may complete on Redis's I/O thread, so no application code may run in its callbacks.
   */
  public CompletableFuture<Usage> read(String caller, Terms terms, List<PolicyKey> keys) {
    String tier = policies.tiers().resolve(terms.tier());
    List<CompletableFuture<Reading>> readings = keys.stream().map(key -> read(key, terms)).toList();
    return Futures.all(readings)
        .thenApply(
            done ->
                new Usage(
                    caller,
                    tier,
                    terms.isProvisional()
                        || readings.stream().anyMatch(reading -> reading.join().estimated),
                    readings.stream().flatMap(reading -> reading.join().limits.stream()).toList()));
  }

  private CompletableFuture<Reading> read(PolicyKey key, Terms terms) {
    Policy policy = key.policy;
    LimitKey limitKey = policy.countedKey(key.limitKey);
    Allowance inForce = policy.charge(limitKey, terms, 0).allowance();
    // A caller that an operator has blocked must still be invoiced, so report their own limits.
    Allowance allowance =
        inForce.limits().blocked() ? policy.ownAllowance(limitKey, terms) : inForce;
    List<Check> checks = checks(allowance, limitKey);
    if (checks.isEmpty()) {
      return CompletableFuture.completedFuture(new Reading(List.of(), false));
    }
    return store
        .decide(checks)
        .thenApply(results -> describe(allowance, results, terms.isProvisional()))
        .exceptionallyCompose(
            failure ->
                fallback != null && Futures.unwrap(failure) instanceof StoreException
                    ? CompletableFuture.completedFuture(
                        describe(allowance, fallback.decideNow(checks), true))
                    : CompletableFuture.failedFuture(failure));
  }

  /** Returns a peek at each counter, and then a read of each quota's closed period. */
  private static List<Check> checks(Allowance allowance, LimitKey limitKey) {
    List<Check> checks = new ArrayList<>();
    for (Counter counter : allowance.counters()) {
      checks.add(new Check(counter.readOnly(), limitKey, Check.Action.PEEK, 0, 0));
    }
    allowance.counters().stream()
        .filter(Counter::hasClosedPeriod)
        .forEach(quota -> checks.add(Check.readingClosed(quota, limitKey)));
    return checks;
  }

  private Reading describe(Allowance allowance, List<CheckResult> results, boolean estimated) {
    List<Counter> counters = allowance.counters();
    List<String> texts = allowance.limits().texts();
    List<Usage.LimitUsage> usages = new ArrayList<>();
    for (int i = 0; i < allowance.limits().list().size(); i++) {
      int index = allowance.counterIndexOf(i);
      Limit counted = counters.get(index).limit();
      Instant resetsAt = null;
      Usage.ClosedPeriod previous = null;
      if (counted instanceof CalendarQuota) {
        long quotasBefore = counters.stream().limit(index).filter(Counter::hasClosedPeriod).count();
        CheckResult closed = results.get(counters.size() + (int) quotasBefore);
        resetsAt = instant(closed.receipt() + closed.resetMicros());
        // An estimate must not reach an invoice.
        previous =
            estimated
                ? null
                : new Usage.ClosedPeriod(closed.used(counted), instant(closed.receipt()));
      } else if (!(counted instanceof Concurrency)) {
        resetsAt = instant(clock.nowMicros() + results.get(index).resetMicros());
      }
      long capacity = allowance.limits().list().get(i).capacity();
      long used = results.get(index).used(counted);
      usages.add(
          new Usage.LimitUsage(
              allowance.policy().handle(),
              texts.get(i),
              capacity,
              used,
              Math.max(0, capacity - used),
              Math.max(0, used - capacity),
              resetsAt,
              previous));
    }
    return new Reading(usages, estimated);
  }

  private static Instant instant(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }
}
