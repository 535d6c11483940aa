package dev.ratelimit.store.memory;

import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Quotient;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;

/** The token bucket and the leaky bucket, as in {@code bucket.lua}. */
final class BucketState extends CounterState<Bucket> {

  private long fullAtMicros;

  /** The part of a microsecond after {@link #fullAtMicros}, in units of 1/{@link #rate}. */
  private long fullAtFraction;

  /** The tokens a period at which the debt drains. */
  private long rate = 1;

  @Override
  void applyLimit(Bucket limit, Check.Action action, long now) {
    if (limit.count() > rate && lifeMicros(limit, now) > 0) {
      Quotient used = used(limit, now);
      owe(used.whole(), used.remainder(), limit.count(), limit, now);
    }
  }

  @Override
  long waitMicros(Bucket limit, long cost, long longestDelay, long now) {
    Quotient used = used(limit, now);
    long excess = used.whole() + cost - limit.capacity();
    long wait =
        excess < 0
            ? 0
            : Quotient.of(excess, limit.periodMicros(), used.remainder(), rate).roundedUp();
    return limit instanceof LeakyBucket
        ? Math.max(wait, lifeMicros(limit, now) - longestDelay)
        : wait;
  }

  @Override
  void spend(Bucket limit, long cost, long token, long now) {
    Quotient used = used(limit, now);
    owe(used.whole() + cost, used.remainder(), limit.count(), limit, now);
  }

  @Override
  void raise(Bucket limit, long cost, long receipt, long now) {
    Quotient used = used(limit, now);
    long drain = lifeMicros(limit, now) > 0 ? rate : limit.count();
    long most =
        Math.min(
            Limit.MAX_USED,
            Quotient.of(Bucket.MAX_DRAIN_MICROS, drain, 0, limit.periodMicros()).whole());
    owe(
        Math.max(used.whole(), Math.min(used.whole() + cost, most)),
        used.remainder(),
        drain,
        limit,
        now);
  }

  @Override
  void refund(Bucket limit, long cost, long fullAtThen, long now) {
    long life = lifeMicros(limit, now);
    if (fullAtThen <= now
        || life == 0
        || (limit instanceof LeakyBucket && fullAtThen != now + life)) {
      return;
    }
    Quotient used = used(limit, now);
    Quotient undrained = Quotient.of(fullAtThen - now, rate, 0, limit.periodMicros());
    Quotient back = undrained.whole() >= cost ? new Quotient(cost, 0) : undrained;
    long fraction = used.remainder() - back.remainder();
    long tokens = used.whole() - back.whole() - (fraction < 0 ? 1 : 0);
    owe(
        Math.max(0, tokens),
        tokens < 0 ? 0 : Math.floorMod(fraction, limit.periodMicros()),
        rate,
        limit,
        now);
  }

  @Override
  CheckResult result(Bucket limit, long waitMicros, long token, long now) {
    long reset = lifeMicros(limit, now);
    return new CheckResult(
        waitMicros, limit.capacity() - used(limit, now).roundedUp(), reset, now + reset);
  }

  @Override
  long lifeMicros(Bucket limit, long now) {
    return Math.max(0, fullAtMicros - now + Long.signum(fullAtFraction));
  }

  /** Returns the tokens in use; the remainder is in units of 1/period. */
  private Quotient used(Bucket limit, long now) {
    boolean full = fullAtMicros < now;
    return Quotient.of(
        full ? 0 : fullAtMicros - now, rate, full ? 0 : fullAtFraction, limit.periodMicros());
  }

  private void owe(long tokens, long fraction, long newRate, Bucket limit, long now) {
    Quotient micros = Quotient.of(tokens, limit.periodMicros(), fraction, newRate);
    fullAtMicros = now + micros.whole();
    fullAtFraction = micros.remainder();
    rate = newRate;
  }

  @Override
  long inUse(Bucket limit, long now) {
    return used(limit, now).roundedUp();
  }

  @Override
  void copyFrom(Bucket limit, CheckResult result, long now) {
    fullAtMicros = now + result.resetMicros();
    fullAtFraction = 0;
    rate = limit.count();
  }
}
