package dev.ratelimit;

import java.time.Duration;

/**
 * The answer to one request, in terms of the limit that is nearest to refusing it.
 *
 * @param outcome whether the request may go ahead, and if not, why
 * @param policy the name of the policy that holds that limit
 * @param limit the whole allowance, or {@link #UNCOUNTED}
 * @param remaining what is left of the allowance, or {@link #UNCOUNTED}
 * @param retryAfter how long until the same request passes: zero if it was allowed, {@link #NEVER}
 *     if it never will
 * @param resetAfter how long until the allowance is whole again
 */
public record Decision(
    Outcome outcome,
    String policy,
    long limit,
    long remaining,
    Duration retryAfter,
    Duration resetAfter) {

  /** Stands for the limit and the remainder when no count is behind a decision. */
  public static final long UNCOUNTED = Long.MAX_VALUE;

  /** The {@link #retryAfter()} of a cost that can never fit, and of a blocked caller. */
  public static final Duration NEVER = Duration.ofNanos(Long.MAX_VALUE);

  /** Whether a request may go ahead, and if not, why. */
  public enum Outcome {
    /** The cost was charged. */
    ALLOWED,
    /** Too little allowance is left; try again later. */
    LIMITED,
    /** The cost is more than the whole allowance; waiting does not help. */
    NEVER_FITS,
    /** The caller was refused too often, and is banned for a while. */
    BANNED,
    /** The caller's tier is {@code blocked}. */
    BLOCKED,
    /** Redis did not answer, and the policy has {@code on-store-failure: deny}. */
    STORE_UNAVAILABLE
  }

  /** Returns a decision that allows a request without counting it. */
  public static Decision uncounted(String policy) {
    return new Decision(
        Outcome.ALLOWED, policy, UNCOUNTED, UNCOUNTED, Duration.ZERO, Duration.ZERO);
  }

  /** Returns whether the request may go ahead. A refusal has cost nothing. */
  public boolean allowed() {
    return outcome == Outcome.ALLOWED;
  }
}
