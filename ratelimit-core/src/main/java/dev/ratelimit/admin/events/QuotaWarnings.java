package dev.ratelimit.admin.events;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Threshold;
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
import java.util.concurrent.TimeUnit;

/**
 * Publishes an event when a quota reaches a threshold. One node publishes it, once in each period.
 * Estimated costs do not count until they are settled.
 */
public final class QuotaWarnings implements DecisionListener {

  private static final int MAX_WARNINGS = 100_000;

  /**
   * A handled warning is checked again after this long, because another node may have moved the
   * anchor and ended the period early.
   */
  private static final long RECHECK_AFTER_MICROS = TimeUnit.HOURS.toMicros(1);

  /**
   * Identifies a warning. {@code counted} includes the caller's anchor, so a new anchor makes this
   * node check again.
   */
  private record Warning(
      String counterId,
      Limit counted,
      CalendarQuota written,
      Threshold threshold,
      LimitKey limitKey) {}

  private final EventPublisher events;
  private final Store store;
  private final OpenEstimates estimates = new OpenEstimates();

  /** Until when, on the store's clock, a warning is known to be published or being claimed. */
  private final Cache<Warning, Long> handledUntil =
      Caffeine.newBuilder().maximumSize(MAX_WARNINGS).executor(Runnable::run).build();

  public QuotaWarnings(EventPublisher events, Store store) {
    this.events = events;
    this.store = store;
  }

  @Override
  public void onDecision(ChargeResult result, boolean allowed) {
    if (allowed && warnsOf(result.charge())) {
      for (int i = 0; i < result.limitCount(); i++) {
        if (result.limit(i) instanceof CalendarQuota) {
          estimates.open(result.charge(), result.checks().get(i).receipt());
          return;
        }
      }
    }
  }

  @Override
  public void onAdjustment(Charge charge) {
    if (warnsOf(charge)) {
      var unused = estimates.close(charge);
    }
  }

  @Override
  public void onSettled(ChargeResult result) {
    Charge charge = result.charge();
    if (!warnsOf(charge)) {
      return;
    }
    // The result dates from the charge, so it may not show a threshold that was reached since.
    boolean warningDeferred = estimates.close(charge);
    if (!result.isCounted() || result.source() == DecisionSource.FALLBACK) {
      return;
    }
    Allowance allowance = charge.allowance();
    List<Limit> limits = allowance.limits().list();
    List<Threshold> thresholds = charge.policy().behavior().warnAt();
    for (int i = 0; i < limits.size(); i++) {
      if (limits.get(i) instanceof CalendarQuota written) {
        int index = allowance.counterIndexOf(i);
        Counter counter = allowance.counters().get(index);
        CheckResult seen = result.checks().get(index);
        for (int j = 0; j < thresholds.size(); j++) {
          Threshold threshold = thresholds.get(j);
          if (warningDeferred || threshold.isReached(written, seen.used(counter.limit()))) {
            warnOnce(
                charge,
                counter,
                new Warning(counter.id(), counter.limit(), written, threshold, charge.limitKey()),
                seen);
          }
        }
      }
    }
  }

  public void clear() {
    handledUntil.invalidateAll();
  }

  private static boolean warnsOf(Charge charge) {
    return charge.allowance().hasQuota() && !charge.policy().isShadow();
  }

  private void warnOnce(Charge charge, Counter counter, Warning warning, CheckResult seen) {
    Long known = handledUntil.getIfPresent(warning);
    // If the event queue is filling up, leave the room to ban events. A later request will trigger
    // the warning.
    if ((known != null && seen.receipt() < known) || !events.hasRoomToSpare()) {
      return;
    }
    Long until = seen.receipt() + Math.min(seen.resetMicros(), RECHECK_AFTER_MICROS);
    if (known == null
        ? handledUntil.asMap().putIfAbsent(warning, until) == null
        : handledUntil.asMap().replace(warning, known, until)) {
      CompletableFuture<Optional<RateLimitEvent>> event =
          claimIfReached(charge, counter, warning)
              .exceptionally(storeFailure -> leaveForLater(warning));
      events.aboutKey(event::join);
    }
  }

  /**
   * Reads the count again before claiming the warning, because the request may have seen an
   * estimate that has since been settled lower.
   */
  private CompletableFuture<Optional<RateLimitEvent>> claimIfReached(
      Charge charge, Counter counter, Warning warning) {
    CalendarQuota written = warning.written;
    // The charge's anchor may be out of date, and must not move the period's end back.
    Counter readOnly = counter.withoutAnchor();
    return store
        .decide(
            List.of(
                new Check(readOnly, warning.limitKey, Check.Action.PEEK, 0, 0),
                Check.readingClosed(readOnly, warning.limitKey)))
        .thenCompose(
            results -> {
              CheckResult present = results.get(0);
              long start = results.get(1).receipt();
              long used = present.used(counter.limit());
              if (warning.threshold.isReached(written, used)) {
                used -= estimates.sumAndDeferWarning(charge, start, present.receipt());
              }
              if (!warning.threshold.isReached(written, used)) {
                return CompletableFuture.completedFuture(leaveForLater(warning));
              }
              RateLimitEvent event =
                  new RateLimitEvent.QuotaNearlyUsed(
                      charge.policy().name(),
                      warning.limitKey.label(),
                      charge.allowance().tier(),
                      written.capacity(),
                      Math.max(0, written.capacity() - used),
                      Duration.of(present.resetMicros(), ChronoUnit.MICROS),
                      warning.threshold.percent());
              return spendAll(
                      WarningClaims.of(
                          counter, written, warning.threshold, start, present.receipt()),
                      warning.limitKey)
                  .thenApply(won -> won ? Optional.of(event) : Optional.empty());
            });
  }

  private CompletableFuture<Boolean> spendAll(List<Counter> claims, LimitKey limitKey) {
    return store
        .decide(List.of(new Check(claims.get(0), limitKey, 1)))
        .thenApply(CheckResult::allFit)
        .thenCompose(
            won ->
                won && claims.size() > 1
                    // No other node can win this warning now, so a failure must not lose it.
                    ? spendAll(claims.subList(1, claims.size()), limitKey)
                        .exceptionally(failure -> true)
                    : CompletableFuture.completedFuture(won));
  }

  private Optional<RateLimitEvent> leaveForLater(Warning warning) {
    handledUntil.invalidate(warning);
    return Optional.empty();
  }
}
