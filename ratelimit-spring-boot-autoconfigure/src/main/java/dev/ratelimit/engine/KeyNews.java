package dev.ratelimit.engine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.store.CalendarQuota;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Picks, from the stream of decisions, the few that are worth an event. */
final class KeyNews {

  private static final Duration QUIET = Duration.ofMinutes(1);
  private static final int MAX_KEYS = 50_000;

  private record Refused(String policy, Subject subject) {}

  private record Quota(Counter counter, Subject subject, long periodEndMicros) {}

  private final Events events;
  private final Stores stores;
  private final Cache<Refused, Boolean> refused;
  private final Cache<Quota, Boolean> nearlyUsed;

  KeyNews(Events events, Stores stores, MicroClock clock) {
    this.events = events;
    this.stores = stores;
    Supplier<Caffeine<Object, Object>> cache =
        () ->
            Caffeine.newBuilder()
                .maximumSize(MAX_KEYS)
                .ticker(() -> clock.nowMicros() * 1_000)
                .executor(Runnable::run);
    this.refused = cache.get().expireAfterAccess(QUIET).build();
    this.nearlyUsed = cache.get().expireAfterWrite(QUIET).build();
  }

  void refused(Charge charge) {
    String policy = charge.policy().name();
    if (isNews(refused, new Refused(policy, charge.subject()))) {
      events.aboutKey(
          () ->
              new RateLimitEvent.RefusalsBegan(
                  policy, charge.subject().label(), charge.allowance().tier()));
    }
  }

  void banned(Charge charge, long micros) {
    events.aboutKey(
        () ->
            new RateLimitEvent.Banned(
                charge.policy().name(),
                charge.subject().label(),
                Duration.of(micros, ChronoUnit.MICROS)));
  }

  void watchQuotas(Answer answer) {
    Charge charge = answer.charge();
    for (int i = 0; i < answer.limitCount() && answer.source() != Source.FALLBACK; i++) {
      Verdict verdict = answer.verdicts().get(i);
      Counter counter = charge.allowance().counters().get(i);
      if (counter.limit() instanceof CalendarQuota quota
          && verdict.remaining() <= quota.capacity() / 5
          && isNews(nearlyUsed, new Quota(counter, charge.subject(), verdict.receipt()))) {
        events.aboutKey(() -> claim(charge, counter, verdict));
      }
    }
  }

  /** Forgets what has been said. */
  void clear() {
    refused.invalidateAll();
    nearlyUsed.invalidateAll();
  }

  /**
   * Returns the count, of one in each of a quota's periods, that the node which tells of it spends.
   */
  static Counter warningOf(Counter counter, CalendarQuota quota) {
    return new Counter(
        counter.id() + "|warning/" + quota.capacity(),
        new CalendarQuota(1, quota.unit(), quota.zone()));
  }

  private @Nullable RateLimitEvent claim(Charge charge, Counter counter, Verdict verdict) {
    Counter warning = warningOf(counter, (CalendarQuota) counter.limit());
    List<Verdict> claim =
        stores.decide(List.of(new Check(warning, charge.subject(), 1)), Source.STORE);
    return claim == null || !claim.get(0).fits()
        ? null
        : new RateLimitEvent.QuotaNearlyUsed(
            charge.policy().name(),
            charge.subject().label(),
            charge.allowance().tier(),
            counter.limit().capacity(),
            verdict.remaining(),
            Duration.of(verdict.resetMicros(), ChronoUnit.MICROS));
  }

  private static <K> boolean isNews(Cache<K, Boolean> told, K key) {
    return told.getIfPresent(key) == null && told.asMap().putIfAbsent(key, true) == null;
  }
}
