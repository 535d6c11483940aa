package dev.ratelimit.admin;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Publishes that 80% of a quota is used: once in each period, by one node, and from settled costs.
 */
public final class QuotaWarnings implements DecisionListener {

  private static final int MAX_KEYS = 100_000;

  private record Period(Counter quota, LimitKey limitKey, long endMicros) {}

  private final EventPublisher events;
  private final Store store;

  /** The periods whose warning some node has published, or this one is claiming. */
  private final Cache<Period, Boolean> handled =
      Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();

  public QuotaWarnings(EventPublisher events, Store store) {
    this.events = events;
    this.store = store;
  }

  /** Returns a quota of 1 for each period. The node that spends it publishes the warning. */
  static Counter claimFor(Counter counter, CalendarQuota quota) {
    return new Counter(
        counter.id() + "|warning/" + quota.capacity(),
        new CalendarQuota(1, quota.unit(), quota.zone()));
  }

  @Override
  public void onSettled(ChargeResult result) {
    Charge charge = result.charge();
    if (!charge.allowance().hasQuota()
        || charge.policy().isShadow()
        || result.source() == DecisionSource.FALLBACK) {
      return;
    }
    for (int i = 0; i < result.limitCount(); i++) {
      Counter counter = charge.allowance().counters().get(i);
      CheckResult check = result.checks().get(i);
      if (counter.limit() instanceof CalendarQuota && isNearlyUsed(counter, check)) {
        warnOnce(charge, new Period(counter, charge.limitKey(), check.receipt()));
      }
    }
  }

  public void clear() {
    handled.invalidateAll();
  }

  private void warnOnce(Charge charge, Period period) {
    // With a full queue, a later request warns instead, and bans keep their place.
    if (handled.getIfPresent(period) == null
        && events.hasRoomToSpare()
        && handled.asMap().putIfAbsent(period, true) == null) {
      CompletableFuture<Optional<RateLimitEvent>> warning =
          ask(period.quota, period, Check.Action.PEEK)
              // The request may have seen another's estimate, which has been settled since.
              .thenCompose(
                  now ->
                      isNearlyUsed(period.quota, now)
                          ? claim(charge, period, now)
                          : CompletableFuture.completedFuture(leaveForLater(period)))
              .exceptionally(storeFailure -> leaveForLater(period));
      events.aboutKey(warning::join);
    }
  }

  private CompletableFuture<Optional<RateLimitEvent>> claim(
      Charge charge, Period period, CheckResult use) {
    CalendarQuota quota = (CalendarQuota) period.quota.limit();
    RateLimitEvent event =
        new RateLimitEvent.QuotaNearlyUsed(
            charge.policy().name(),
            charge.limitKey().label(),
            charge.allowance().tier(),
            quota.capacity(),
            use.remaining(),
            Duration.of(use.resetMicros(), ChronoUnit.MICROS));
    return ask(claimFor(period.quota, quota), period, Check.Action.SPEND)
        .thenApply(claim -> claim.fits() ? Optional.of(event) : Optional.empty());
  }

  private Optional<RateLimitEvent> leaveForLater(Period period) {
    handled.invalidate(period);
    return Optional.empty();
  }

  private CompletableFuture<CheckResult> ask(Counter counter, Period period, Check.Action action) {
    return store
        .decide(List.of(new Check(counter, period.limitKey, action, 1, 0)))
        .thenApply(results -> results.get(0));
  }

  private static boolean isNearlyUsed(Counter quota, CheckResult check) {
    return check.remaining() <= quota.limit().capacity() / 5;
  }
}
