package dev.ratelimit;

/**
 * Says that a call was refused. In a web request it becomes the same response that the filter
 * gives, so code that uses {@link RateLimiter} may throw it too.
 */
public final class RateLimitExceededException extends RuntimeException {

  private static final long serialVersionUID = 1;

  private final transient Decision decision;

  /** Wraps a refusal. It has no stack trace, since a flood of refusals must stay cheap. */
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
