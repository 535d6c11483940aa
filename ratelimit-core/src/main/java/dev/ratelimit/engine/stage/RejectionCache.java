package dev.ratelimit.engine.stage;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionListener;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Stage;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.support.MicroClock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the store's refusals until they could change, so that a caller who keeps trying costs
 * the store one call a second.
 */
public final class RejectionCache implements DecisionListener {

  /** Bounds how long a refund on another node goes unnoticed. */
  private static final long MAX_AGE_MICROS = 1_000_000;

  /** From this age, one request asks the store again while the others still use the entry. */
  private static final long REFRESH_AGE_MICROS = 950_000;

  private static final int MAX_ENTRIES = 20_000;
  private static final int STRIPES = 1024;

  /** {@code version} is that of the charges' counts when the store was asked. */
  private record Entry(
      List<ChargeResult> results,
      long askedMicros,
      long answeredMicros,
      long validMicros,
      long version,
      AtomicBoolean refreshing) {}

  private final MicroClock clock;

  /** Raised by each adjustment, in the stripe of its counts. */
  private final AtomicLongArray versions = new AtomicLongArray(STRIPES);

  private final Cache<List<Charge>, Entry> entries =
      Caffeine.newBuilder().maximumSize(MAX_ENTRIES).executor(Runnable::run).build();

  public RejectionCache(MicroClock clock) {
    this.clock = clock;
  }

  /** Returns the stage that uses this cache. */
  public Stage before(Stage next) {
    return (charges, options) -> {
      if (!options.refusalIsFinal()) {
        return next.charge(charges, options);
      }
      long now = clock.nowMicros();
      long version = versionOf(charges);
      List<ChargeResult> cached = find(charges, now, version);
      return cached != null
          ? CompletableFuture.completedFuture(cached)
          : next.charge(charges, options)
              .thenApply(results -> keepIfRefusal(charges, results, now, version));
    };
  }

  @Override
  public void onAdjustment(Charge charge) {
    versions.incrementAndGet(stripe(charge));
  }

  public void clear() {
    for (int i = 0; i < STRIPES; i++) {
      versions.incrementAndGet(i);
    }
  }

  private @Nullable List<ChargeResult> find(List<Charge> charges, long now, long version) {
    Entry entry = entries.getIfPresent(charges);
    if (entry == null) {
      return null;
    }
    // The store decided at some time between the request and the reply. Measuring validity from the
    // request and the wait from the reply means that no caller is refused for too long or told to
    // retry too early.
    long age = now - entry.answeredMicros;
    if (age < 0 || now - entry.askedMicros >= entry.validMicros || version != entry.version) {
      entries.invalidate(charges);
      return null;
    } else if (age >= REFRESH_AGE_MICROS
        && entry.validMicros == MAX_AGE_MICROS
        && !entry.refreshing.getAndSet(true)) {
      return null;
    }
    List<ChargeResult> aged = new ArrayList<>(charges.size());
    for (ChargeResult result : entry.results) {
      aged.add(aged(result, age));
    }
    return aged;
  }

  private List<ChargeResult> keepIfRefusal(
      List<Charge> charges, List<ChargeResult> results, long askedMicros, long version) {
    long wait = 0;
    for (int i = 0; i < results.size(); i++) {
      if (results.get(i).source() != DecisionSource.STORE) {
        return results;
      }
      wait = Math.max(wait, results.get(i).certainWaitMicros());
    }
    if (wait > 0) {
      long answered = Math.max(clock.nowMicros(), askedMicros);
      entries.put(
          List.copyOf(charges),
          new Entry(
              List.copyOf(results),
              askedMicros,
              answered,
              Math.min(wait, MAX_AGE_MICROS),
              version,
              new AtomicBoolean()));
    }
    return results;
  }

  private static ChargeResult aged(ChargeResult result, long micros) {
    List<CheckResult> checks = new ArrayList<>(result.checks().size());
    for (CheckResult check : result.checks()) {
      long wait = check.waitMicros();
      checks.add(
          new CheckResult(
              wait == CheckResult.NEVER ? wait : Math.max(0, wait - micros),
              check.balance(),
              Math.max(0, check.resetMicros() - micros),
              check.receipt()));
    }
    return new ChargeResult(result.charge(), checks, DecisionSource.LOCAL);
  }

  private long versionOf(List<Charge> charges) {
    long sum = 0;
    for (int i = 0; i < charges.size(); i++) {
      sum += versions.get(stripe(charges.get(i)));
    }
    return sum;
  }

  private static int stripe(Charge charge) {
    return (charge.limitKey().id().hashCode() ^ charge.policy().name().hashCode()) & (STRIPES - 1);
  }
}
