package dev.ratelimit;

/**
 * Thrown when a call is refused. In a web request it produces the same response as a refusal by the
 * filter, so code that uses {@link RateLimiter} may throw it too.
 */
public final class RateLimitExceededException extends RuntimeException {

  private static final long serialVersionUID = 1;

  private final transient Decision decision;

  /**
   * Creates the exception for a refusal. It has no stack trace, so that a flood of refusals stays
   * cheap.
   */
  public RateLimitExceededException(Decision decision) {
    super(
        "Refused by policy '" + decision.policy() + "': " + decision.outcome(), null, true, false);
    if (decision.allowed()) {
      throw new IllegalArgumentException("The decision allows the request; check allowed() first");
    }
    this.decision = decision;
  }

  /** Returns the refusal. */
  public Decision decision() {
    return decision;
  }
}
