package dev.ratelimit.engine.lease;

import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Quotient;
import dev.ratelimit.limit.SlidingCounter;
import dev.ratelimit.limit.Window;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import java.util.List;

/** Estimates a key's current usage from the store's last answer and the time since. */
record UsageEstimate(
    ChargeResult known,
    long answeredMicros,
    List<Limit> limits,
    List<CheckResult> checks,
    long bannedMicros) {
  /** The wait for a request that fits the limit, but not this node's share of it. */
  private static final long NEW_SHARE_MICROS = 1_000;

  /**
   * Copies the fields that each request reads. With many keys, every indirection would be a CPU
   * cache miss.
   */
  UsageEstimate(ChargeResult known, long answeredMicros) {
    this(
        known,
        answeredMicros,
        limitsOf(known.charge().allowance()),
        List.copyOf(known.checks()),
        known.banMicros());
  }

  /** Returns the estimate of a node that has not asked yet. */
  static UsageEstimate whole(Charge charge, long now) {
    List<CheckResult> unused =
        charge.allowance().counters().stream()
            .map(counter -> new CheckResult(0, counter.limit().capacity(), 0, 0))
            .toList();
    return new UsageEstimate(new ChargeResult(charge, unused, DecisionSource.LOCAL), now);
  }

  long age(long now) {
    return Math.max(0, now - answeredMicros);
  }

  long banMicros(long now) {
    return Math.max(0, bannedMicros - age(now));
  }

  /** Returns what is left of the tightest limit. */
  long remaining(long now) {
    long least = Long.MAX_VALUE;
    for (int i = 0; i < limits.size(); i++) {
      least = Math.min(least, limits.get(i).canRefuse() ? remaining(i, now) : Limit.MAX_USED);
    }
    return least;
  }

  /**
   * Returns what is left of one limit if nobody has spent since; below 0 for an overdrawn bucket or
   * quota.
   */
  long remaining(int index, long now) {
    Limit limit = limits.get(index);
    CheckResult result = checks.get(index);
    long untilReset = result.resetMicros() - age(now);
    if (untilReset <= 0) {
      return limit.capacity();
    } else if (limit instanceof CalendarQuota) {
      return result.balance();
    } else if (limit instanceof Bucket bucket) {
      long refilled =
          limit.capacity()
              - Quotient.of(untilReset, bucket.count(), 0, bucket.periodMicros()).roundedUp();
      // The time is rounded up, so it can understate a remainder that the store gave exactly.
      return result.remaining() > 0 ? Math.max(refilled, result.remaining()) : refilled;
    }
    long remaining = result.remaining();
    if (limit instanceof SlidingCounter counter) {
      // In the worst case, the usage decays evenly over the last period before the reset.
      long slide = slideMicros(counter, result);
      remaining =
          limit.capacity()
              - Quotient.of(limit.capacity() - remaining, Math.min(untilReset, slide), 0, slide)
                  .roundedUp();
    }
    return !result.fits() && age(now) >= result.waitMicros()
        ? Math.max(remaining, known.charge().due())
        : remaining;
  }

  /**
   * Returns a result on one limit.
   *
   * @param remaining after the request, as {@link #remaining} counts it
   * @param refusedCost 0 if the request fits
   */
  CheckResult result(int index, long remaining, long refusedCost, long now) {
    Limit limit = limits.get(index);
    CheckResult result = checks.get(index);
    long wait;
    long reset;
    long receipt;
    if (limit instanceof Bucket bucket) {
      wait =
          refusedCost == 0
              ? 0
              : refillMicros(bucket, Math.min(refusedCost, limit.capacity()) - remaining);
      reset = refillMicros(bucket, limit.capacity() - remaining);
      receipt = now + reset;
    } else if (limit instanceof SlidingCounter counter) {
      receipt = now - now % counter.periodMicros() + counter.periodMicros();
      reset = receipt - now + counter.periodMicros();
      wait =
          refusedCost == 0 || remaining < remaining(index, now)
              ? reset
              : counterWait(counter, result, refusedCost, now);
    } else if (limit instanceof CalendarQuota quota) {
      boolean samePeriod = result.resetMicros() > age(now);
      receipt = samePeriod ? result.receipt() + age(now) : now;
      reset = samePeriod ? result.resetMicros() - age(now) : quota.endAfter(now) - now;
      wait = reset;
    } else {
      boolean sameWindow = result.resetMicros() > age(now);
      receipt = sameWindow ? result.receipt() : ((Window) limit).endAfter(now);
      reset = sameWindow ? result.resetMicros() - age(now) : receipt - now;
      wait = reset;
    }
    return new CheckResult(
        refusedCost == 0 || !limit.canRefuse()
            ? 0
            : refusedCost > limit.capacity()
                ? CheckResult.NEVER
                : refusedCost > remaining ? wait : NEW_SHARE_MICROS,
        Math.min(remaining, limit.capacity()),
        reset,
        receipt);
  }

  /**
   * Returns the wait under a sliding counter. It is valid only if this node has spent nothing since
   * the answer.
   */
  private long counterWait(SlidingCounter counter, CheckResult result, long cost, long now) {
    long used = Math.max(1, counter.capacity() - result.remaining());
    long room = Math.max(0, Math.min(used, counter.capacity() - cost));
    long projected =
        result.resetMicros() - Quotient.of(room, slideMicros(counter, result), 0, used).whole();
    // The store's own wait is more exact, because it accounts for overuse and for the previous
    // window.
    long wait =
        result.fits() || cost > known.charge().due()
            ? projected
            : cost == known.charge().due()
                ? result.waitMicros()
                : Math.min(projected, result.waitMicros());
    return Math.max(NEW_SHARE_MICROS, wait - age(now));
  }

  /** Without a quota, the limits as written are those of the counters. */
  private static List<Limit> limitsOf(Allowance allowance) {
    return allowance.hasQuota()
        ? allowance.counters().stream().map(Counter::limit).toList()
        : allowance.limits().list();
  }

  private static long slideMicros(SlidingCounter counter, CheckResult result) {
    return Math.min(counter.periodMicros(), result.resetMicros());
  }

  private static long refillMicros(Bucket bucket, long tokens) {
    return tokens <= 0
        ? 0
        : Quotient.of(tokens, bucket.periodMicros(), 0, bucket.count()).roundedUp();
  }
}
