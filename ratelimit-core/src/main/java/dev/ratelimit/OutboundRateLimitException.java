package dev.ratelimit;

import java.time.Duration;

/**
 * Says that a call to another API was not sent, because it could not be within its client's {@code
 * max-wait}. The application's own caller has exceeded nothing, so this never becomes a 429.
 */
public final class OutboundRateLimitException extends RuntimeException {

  private static final long serialVersionUID = 1;

  private final String client;
  private final Duration retryAfter;

  /** Takes the client's name, why the call was not sent, and the earliest time to try again. */
  public OutboundRateLimitException(String client, String reason, Duration retryAfter) {
    super("A call of ratelimit.clients." + client + " was not sent: " + reason);
    this.client = client;
    this.retryAfter = retryAfter;
  }

  /** Returns the name under {@code ratelimit.clients}. */
  public String client() {
    return client;
  }

  /** Returns how long a further call is certain to wait, or zero if that is not known. */
  public Duration retryAfter() {
    return retryAfter;
  }
}
