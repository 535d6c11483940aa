package dev.ratelimit.store.memory;

import dev.ratelimit.store.TokenBucket;

/** The token bucket. {@code token-bucket.lua} is its twin, and explains the arithmetic. */
final class TokenBucketCell extends Cell<TokenBucket> {

  private long fullAtMicros;

  /** The part of a microsecond after {@link #fullAtMicros}, in units of 1/{@link #rate}. */
  private long fullAtFraction;

  /** The tokens a period at which the debt drains. */
  private long rate = 1;

  @Override
  void adopt(TokenBucket limit, long nowMicros) {
    if (limit.count() > rate && resetMicros(limit, nowMicros) > 0) {
      Quotient used = used(limit, nowMicros);
      owe(used.whole(), used.remainder(), limit.count(), limit, nowMicros);
    }
  }

  @Override
  long waitMicros(TokenBucket limit, long cost, long nowMicros) {
    Quotient used = used(limit, nowMicros);
    if (used.roundedUp() + cost <= limit.capacity()) {
      return 0;
    }
    long excess = used.whole() + cost - limit.capacity();
    return Quotient.of(excess, limit.periodMicros(), used.remainder(), rate).roundedUp();
  }

  @Override
  void spend(TokenBucket limit, long cost, long nowMicros) {
    Quotient used = used(limit, nowMicros);
    long tokens = used.whole() + cost;
    if (tokens < 0) {
      owe(0, 0, limit.count(), limit, nowMicros);
    } else {
      owe(tokens, used.remainder(), cost > 0 ? limit.count() : rate, limit, nowMicros);
    }
  }

  @Override
  long remaining(TokenBucket limit, long nowMicros) {
    return Math.max(0, limit.capacity() - used(limit, nowMicros).roundedUp());
  }

  @Override
  long resetMicros(TokenBucket limit, long nowMicros) {
    return Math.max(0, fullAtMicros - nowMicros + Long.signum(fullAtFraction));
  }

  /** Returns the tokens in use; the remainder is in units of 1/period. */
  private Quotient used(TokenBucket limit, long nowMicros) {
    boolean full = fullAtMicros < nowMicros;
    return Quotient.of(
        full ? 0 : fullAtMicros - nowMicros, rate, full ? 0 : fullAtFraction, limit.periodMicros());
  }

  private void owe(long tokens, long fraction, long newRate, TokenBucket limit, long nowMicros) {
    Quotient micros = Quotient.of(tokens, limit.periodMicros(), fraction, newRate);
    fullAtMicros = nowMicros + micros.whole();
    fullAtFraction = micros.remainder();
    rate = newRate;
  }
}
