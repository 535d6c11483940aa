package dev.ratelimit.web;

import dev.ratelimit.Decision;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** The status and headers that tell a client about a decision. */
public final class RateLimitHeaders {

  private static final String LIMIT = "X-RateLimit-Limit";
  private static final String REMAINING = "X-RateLimit-Remaining";
  private static final String RESET = "X-RateLimit-Reset";

  /** The headers that a script on another origin needs to read. */
  public static final List<String> NAMES =
      List.of(LIMIT, REMAINING, RESET, HttpHeaders.RETRY_AFTER);

  private RateLimitHeaders() {}

  public static HttpStatus status(Decision refusal) {
    return switch (refusal.outcome()) {
      case STORE_UNAVAILABLE -> HttpStatus.SERVICE_UNAVAILABLE;
      case BLOCKED -> HttpStatus.FORBIDDEN;
      case ALLOWED, LIMITED, NEVER_FITS, BANNED -> HttpStatus.TOO_MANY_REQUESTS;
    };
  }

  public static void write(Decision decision, BiConsumer<String, String> headers) {
    if (decision.limit() != Decision.UNCOUNTED) {
      headers.accept(LIMIT, Long.toString(decision.limit()));
      headers.accept(REMAINING, Long.toString(decision.remaining()));
      headers.accept(RESET, Long.toString(seconds(decision.resetAfter())));
    }
    if (!decision.allowed()) {
      headers.accept(HttpHeaders.CACHE_CONTROL, "no-store");
      if (!decision.retryAfter().equals(Decision.NEVER)) {
        headers.accept(HttpHeaders.RETRY_AFTER, Long.toString(seconds(decision.retryAfter())));
      }
    }
  }

  /** Rounds up, so that a client that waits this long is not early. */
  static long seconds(Duration duration) {
    return duration.plusNanos(999_999_999).toSeconds();
  }
}
