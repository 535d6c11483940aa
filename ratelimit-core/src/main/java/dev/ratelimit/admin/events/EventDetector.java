package dev.ratelimit.admin.events;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/** Publishes an event for each ban, and for a key's first refusal after a minute without one. */
public final class EventDetector implements DecisionListener {

  private static final Duration QUIET = Duration.ofMinutes(1);
  private static final int MAX_KEYS = 50_000;

  private record Refused(String policy, LimitKey limitKey) {}

  private final EventPublisher events;
  private final Cache<Refused, Boolean> refused;

  public EventDetector(EventPublisher events, MicroClock clock) {
    this.events = events;
    this.refused =
        Caffeine.newBuilder()
            .maximumSize(MAX_KEYS)
            .ticker(() -> clock.nowMicros() * 1_000)
            .executor(Runnable::run)
            .expireAfterAccess(QUIET)
            .build();
  }

  @Override
  public void onDecision(ChargeResult result, boolean allowed) {
    Charge charge = result.charge();
    if (!allowed && result.isCounted() && !charge.policy().isShadow()) {
      Refused key = new Refused(charge.policy().name(), charge.limitKey());
      if (refused.getIfPresent(key) == null && refused.asMap().putIfAbsent(key, true) == null) {
        events.aboutKey(
            () ->
                Optional.of(
                    new RateLimitEvent.RefusalsBegan(
                        key.policy, key.limitKey.label(), charge.allowance().tier())));
      }
    }
  }

  @Override
  public void onBan(Charge charge, long micros) {
    if (!charge.policy().isShadow()) {
      events.aboutKey(
          () ->
              Optional.of(
                  new RateLimitEvent.Banned(
                      charge.policy().name(),
                      charge.limitKey().label(),
                      Duration.of(micros, ChronoUnit.MICROS))));
    }
  }

  public void clear() {
    refused.invalidateAll();
  }
}
