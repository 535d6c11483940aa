package dev.ratelimit.engine.outbound;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.LimitParser;
import dev.ratelimit.limit.Limits;
import dev.ratelimit.limit.Quotient;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.limit.TokenBucket;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;

/**
 * Turns a provider's published limits into limits that keep calls within them, whichever algorithm
 * the provider counts with.
 *
 * <p>A call reaches the provider some varying time after it was counted here, so each period is
 * lengthened by a margin. The shortest rate becomes a leaky bucket, which spaces calls evenly.
 * Other rates become sliding logs, and so does any rate of over a minute: spacing {@code 1000/day}
 * would make the second call wait 86 seconds.
 */
public final class ProviderLimits {

  private static final long MARGIN_PERCENT = 6;
  private static final long LONGEST_MARGIN_MICROS = 2_000_000;
  private static final long LONGEST_SPACED_MICROS = 60_000_000;

  /** Up to this period, opening a connection may take longer than the margin. */
  private static final long SHORT_PERIOD_MICROS = 10_000_000;

  /** Effectively unbounded, because each call's maximum wait already bounds the queue. */
  private static final long ANY_QUEUE = 1_000_000_000;

  /** A count that never refuses. Without any count, the engine would not look for a pause. */
  private static final Limit UNLIMITED =
      new TokenBucket(Limit.MAX_PER_SECOND, 1_000_000, Limit.MAX_PER_SECOND);

  private ProviderLimits() {}

  /**
   * Parses a provider's limits.
   *
   * @throws IllegalArgumentException with a message that says how to fix the text
   */
  public static Limits parse(String text, ZoneId zone) {
    // With this algorithm, a plain rate is told apart from one with a burst or a queue.
    Limits published = new LimitParser(Algorithm.FIXED_WINDOW, zone).parse(text);
    if (published.list().isEmpty()) {
      return published.blocked() ? published : new Limits(text, List.of(UNLIMITED), false);
    }
    long shortest =
        published.list().stream()
            .mapToLong(ProviderLimits::periodMicros)
            .reduce(LONGEST_SPACED_MICROS, Math::min);
    List<Limit> limits = new ArrayList<>();
    List<String> texts = new ArrayList<>();
    for (int i = 0; i < published.list().size(); i++) {
      for (Limit limit : limitsFor(published.list().get(i), shortest)) {
        limits.add(limit);
        texts.add(published.texts().get(i));
      }
    }
    return new Limits(String.join(", ", texts), List.copyOf(limits), false);
  }

  private static List<Limit> limitsFor(Limit published, long spacedMicros) {
    if (published instanceof LeakyBucket) {
      throw new IllegalArgumentException(
          "Leave out 'queue'. Outbound calls already wait for their turn, for up to max-wait.");
    } else if (published instanceof TokenBucket bucket) {
      return List.of(withMargin(bucket));
    } else if (published instanceof FixedWindow rate) {
      return rate.periodMicros() == spacedMicros ? spaced(rate) : List.of(capped(rate));
    }
    return List.of(published);
  }

  /**
   * Returns a leaky bucket, and for a short period also a sliding log, in which a late call is
   * counted again. The log has a smaller margin than the bucket, so it never delays a punctual
   * call.
   */
  private static List<Limit> spaced(FixedWindow rate) {
    long period = lengthened(rate.periodMicros());
    long margin = period - rate.periodMicros();
    Limit spacing = new LeakyBucket(rate.capacity(), period, ANY_QUEUE);
    return rate.periodMicros() <= SHORT_PERIOD_MICROS && rate.capacity() <= SlidingLog.MAX_CAPACITY
        ? List.of(spacing, new SlidingLog(rate.capacity(), period - margin / 3))
        : List.of(spacing);
  }

  /**
   * Returns a sliding log. A rate that is too high for a log becomes a token bucket, whose burst
   * plus one period's refill equals the limit.
   */
  private static Limit capped(FixedWindow rate) {
    long period = lengthened(rate.periodMicros());
    long burst = rate.capacity() / 25;
    return rate.capacity() <= SlidingLog.MAX_CAPACITY
        ? new SlidingLog(rate.capacity(), period)
        : new TokenBucket(rate.capacity() - burst, period, burst);
  }

  /**
   * Reduces the burst by the tokens that refill during the margin, because the provider may not
   * have refilled them yet.
   */
  private static Limit withMargin(TokenBucket bucket) {
    long period = lengthened(bucket.periodMicros());
    long refilled =
        Quotient.of(bucket.count(), period - bucket.periodMicros(), 0, period).roundedUp();
    return new TokenBucket(bucket.count(), period, Math.max(1, bucket.capacity() - refilled));
  }

  private static long lengthened(long periodMicros) {
    return periodMicros + Math.min(periodMicros * MARGIN_PERCENT / 100, LONGEST_MARGIN_MICROS);
  }

  private static long periodMicros(Limit limit) {
    if (limit instanceof TokenBucket bucket) {
      return bucket.periodMicros();
    }
    return limit instanceof FixedWindow rate ? rate.periodMicros() : Long.MAX_VALUE;
  }
}
