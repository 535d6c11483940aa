package dev.ratelimit.engine;

import dev.ratelimit.store.Bucket;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Quotient;
import dev.ratelimit.store.SlidingCounter;
import dev.ratelimit.store.Verdict;
import dev.ratelimit.store.Window;
import java.util.List;

/** What a node can tell of an allowance from the store's last answer, as time passes. */
record Outlook(
    Answer known,
    long answeredMicros,
    List<Limit> limits,
    List<Verdict> verdicts,
    long bannedMicros) {
  /** The wait for a request that fits the limit, but not this node's share of it. */
  private static final long NEW_SHARE_MICROS = 1_000;

  /** Keeps at hand what each request reads: with many keys, every step to it is a cache miss. */
  Outlook(Answer known, long answeredMicros) {
    this(
        known,
        answeredMicros,
        known.charge().allowance().limits().list(),
        List.copyOf(known.verdicts()),
        known.banMicros());
  }

  /** Returns the outlook of a node that has not asked yet. */
  static Outlook whole(Charge charge, long now) {
    List<Verdict> unused =
        charge.allowance().counters().stream()
            .map(counter -> new Verdict(0, counter.limit().capacity(), 0, 0))
            .toList();
    return new Outlook(new Answer(charge, unused, Source.LOCAL), now);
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
      least = Math.min(least, remaining(i, now));
    }
    return least;
  }

  /**
   * Returns what is left of one limit if nobody has spent since; below 0 for an overdrawn bucket.
   */
  long remaining(int index, long now) {
    Limit limit = limits.get(index);
    Verdict verdict = verdicts.get(index);
    long untilWhole = verdict.resetMicros() - age(now);
    if (untilWhole <= 0) {
      return limit.capacity();
    } else if (limit instanceof Bucket bucket) {
      long refilled =
          limit.capacity()
              - Quotient.of(untilWhole, bucket.count(), 0, bucket.periodMicros()).roundedUp();
      // The time is rounded up, so it can understate a remainder that the store gave exactly.
      return verdict.remaining() > 0 ? Math.max(refilled, verdict.remaining()) : refilled;
    }
    long remaining = verdict.remaining();
    if (limit instanceof SlidingCounter counter) {
      // At the latest, the use slides out evenly over the last period before it is whole.
      long slide = slideMicros(counter, verdict);
      remaining =
          limit.capacity()
              - Quotient.of(limit.capacity() - remaining, Math.min(untilWhole, slide), 0, slide)
                  .roundedUp();
    }
    return !verdict.fits() && age(now) >= verdict.waitMicros()
        ? Math.max(remaining, known.charge().due())
        : remaining;
  }

  /**
   * Returns a verdict on one limit.
   *
   * @param remaining after the request, as {@link #remaining} counts it
   * @param refusedCost 0 if the request fits
   */
  Verdict verdict(int index, long remaining, long refusedCost, long now) {
    Limit limit = limits.get(index);
    Verdict verdict = verdicts.get(index);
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
              : counterWait(counter, verdict, refusedCost, now);
    } else {
      boolean sameWindow = verdict.resetMicros() > age(now);
      receipt = sameWindow ? verdict.receipt() : ((Window) limit).endAfter(now);
      reset = sameWindow ? verdict.resetMicros() - age(now) : receipt - now;
      wait = reset;
    }
    return new Verdict(
        refusedCost > limit.capacity()
            ? Verdict.NEVER
            : refusedCost == 0 ? 0 : refusedCost > remaining ? wait : NEW_SHARE_MICROS,
        Math.max(0, Math.min(remaining, limit.capacity())),
        reset,
        receipt);
  }

  /** Holds if this node has spent nothing since the answer. */
  private long counterWait(SlidingCounter counter, Verdict verdict, long cost, long now) {
    long used = Math.max(1, counter.capacity() - verdict.remaining());
    long room = Math.max(0, Math.min(used, counter.capacity() - cost));
    long projected =
        verdict.resetMicros() - Quotient.of(room, slideMicros(counter, verdict), 0, used).whole();
    // The store's own figure also knows of an overdraft, and of the window before.
    long wait =
        verdict.fits() || cost > known.charge().due()
            ? projected
            : cost == known.charge().due()
                ? verdict.waitMicros()
                : Math.min(projected, verdict.waitMicros());
    return Math.max(NEW_SHARE_MICROS, wait - age(now));
  }

  private static long slideMicros(SlidingCounter counter, Verdict verdict) {
    return Math.min(counter.periodMicros(), verdict.resetMicros());
  }

  private static long refillMicros(Bucket bucket, long tokens) {
    return tokens <= 0
        ? 0
        : Quotient.of(tokens, bucket.periodMicros(), 0, bucket.count()).roundedUp();
  }
}
