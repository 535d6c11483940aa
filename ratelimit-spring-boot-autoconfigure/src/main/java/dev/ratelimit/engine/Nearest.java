package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.store.Limit;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A decision, with how near its limit is to refusing.
 *
 * @param headroom how many more such requests would pass now
 * @param limit that limit, or null if no count is behind the decision
 */
record Nearest(Decision decision, long headroom, @Nullable Limit limit) {

  static Nearest uncounted(Policy policy) {
    return new Nearest(Decision.uncounted(policy.name()), Long.MAX_VALUE, null);
  }

  /** Returns a refusal that no count is behind. */
  static Nearest refusal(Decision.Outcome outcome, Policy policy, Duration retryAfter) {
    return new Nearest(
        new Decision(
            outcome,
            policy.name(),
            Decision.UNCOUNTED,
            Decision.UNCOUNTED,
            retryAfter,
            Duration.ZERO),
        0,
        null);
  }

  /** Returns the one with the longer wait, else with less headroom, else with the later reset. */
  Nearest or(Nearest other) {
    int order = decision.retryAfter().compareTo(other.decision.retryAfter());
    if (order == 0) {
      order = Long.compare(other.headroom, headroom);
    }
    if (order == 0) {
      order = decision.resetAfter().compareTo(other.decision.resetAfter());
    }
    return order >= 0 ? this : other;
  }
}
