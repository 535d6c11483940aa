package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Verdict;
import java.time.Duration;
import java.util.List;

/**
 * A decision, with what the engine's own callers need to know about it.
 *
 * @param headroom how many more such requests would pass now
 */
public record Ruling(Decision decision, Source source, long headroom) {

  static Ruling uncounted(Policy policy, Source source) {
    return new Ruling(Decision.uncounted(policy.name()), source, Long.MAX_VALUE);
  }

  static Ruling unavailable(Policy policy) {
    Decision decision =
        new Decision(
            Outcome.STORE_UNAVAILABLE,
            policy.name(),
            Decision.UNCOUNTED,
            Decision.UNCOUNTED,
            Duration.ofSeconds(1),
            Duration.ZERO);
    return new Ruling(decision, Source.FALLBACK, 0);
  }

  /**
   * Reports the limit that is nearest to refusing, given a verdict for each limit of each charge.
   */
  static Ruling of(List<Charge> charges, List<Verdict> verdicts, Source source) {
    Charge nearest = charges.get(0);
    Limit limit = nearest.allowance().counters().get(0).limit();
    Verdict verdict = verdicts.get(0);
    int next = 0;
    for (Charge charge : charges) {
      for (Counter counter : charge.allowance().counters()) {
        Verdict candidate = verdicts.get(next++);
        if (next > 1 && isNearer(candidate, charge, verdict, nearest)) {
          nearest = charge;
          limit = counter.limit();
          verdict = candidate;
        }
      }
    }
    boolean never = verdict.waitMicros() == Verdict.NEVER;
    // After a refusal, the part that was paid goes back.
    long remaining = verdict.remaining() + (verdict.fits() ? 0 : nearest.paid());
    Decision decision =
        new Decision(
            verdict.fits() ? Outcome.ALLOWED : never ? Outcome.NEVER_FITS : Outcome.LIMITED,
            nearest.policy().name(),
            limit.capacity(),
            Math.min(remaining, limit.capacity()),
            never ? Decision.NEVER : Duration.ofNanos(verdict.waitMicros() * 1_000),
            Duration.ofNanos(verdict.resetMicros() * 1_000));
    return new Ruling(decision, source, headroom(verdict, nearest));
  }

  boolean allowed() {
    return decision.allowed();
  }

  private static boolean isNearer(Verdict a, Charge chargeOfA, Verdict b, Charge chargeOfB) {
    if (a.waitMicros() != b.waitMicros()) {
      return a.waitMicros() > b.waitMicros();
    }
    int order = Long.compare(headroom(a, chargeOfA), headroom(b, chargeOfB));
    return order != 0 ? order < 0 : a.resetMicros() > b.resetMicros();
  }

  private static long headroom(Verdict verdict, Charge charge) {
    return verdict.remaining() / Math.max(1, charge.cost());
  }
}
