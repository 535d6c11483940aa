package dev.ratelimit;

import java.time.Duration;

/**
 * Thrown when a call to another API was not sent, usually because it would have had to wait longer
 * than its client's {@code max-wait}. It is never turned into a 429 response, because the
 * application's own caller has not exceeded a limit.
 */
public final class OutboundRateLimitException extends RuntimeException {

  private static final long serialVersionUID = 1;

  private final String client;
  private final Duration retryAfter;

  /**
   * Creates the exception from the client's name, the reason why the call was not sent, and the
   * minimum wait before a retry.
   */
  public OutboundRateLimitException(String client, String reason, Duration retryAfter) {
    super("A call limited by ratelimit.clients." + client + " was not sent: " + reason);
    this.client = client;
    this.retryAfter = retryAfter;
  }

  /** Returns the client's name under {@code ratelimit.clients}. */
  public String client() {
    return client;
  }

  /** Returns the minimum time until another call can be sent, or zero if that is not known. */
  public Duration retryAfter() {
    return retryAfter;
  }
}
