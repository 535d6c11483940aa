package dev.ratelimit.web.response;

import dev.ratelimit.Decision;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/** The status and headers that tell a client about a decision. */
public final class RateLimitHeaders {

  private static final String LIMIT = "X-RateLimit-Limit";
  private static final String REMAINING = "X-RateLimit-Remaining";
  private static final String RESET = "X-RateLimit-Reset";

  /** Describes a header in an API's documentation. */
  public record Description(String name, boolean numeric, String text) {}

  private final boolean xRateLimit;
  private final boolean resetInEpoch;
  private final boolean ietf;
  private final List<Description> descriptions;
  private final List<String> names;
  private final PolicyRegistry policies;
  private final MicroClock clock;

  public RateLimitHeaders(Set<HeaderStyle> styles, PolicyRegistry policies, MicroClock clock) {
    this.resetInEpoch = styles.contains(HeaderStyle.GITHUB);
    this.xRateLimit = resetInEpoch || styles.contains(HeaderStyle.X_RATELIMIT);
    this.ietf = styles.contains(HeaderStyle.IETF);
    this.policies = policies;
    this.clock = clock;
    List<Description> used = new ArrayList<>();
    if (xRateLimit) {
      used.add(
          new Description(
              LIMIT, true, "The allowance of the limit that is closest to refusing a request"));
      used.add(new Description(REMAINING, true, "What is left of the allowance"));
      used.add(
          new Description(
              RESET,
              true,
              resetInEpoch
                  ? "When the full allowance is available again, in epoch seconds"
                  : "Seconds until the full allowance is available again"));
    }
    if (ietf) {
      used.add(new Description(IetfFields.POLICY, false, "The policy, its quota and its window"));
      used.add(
          new Description(IetfFields.STATE, false, "What is left of the quota, and for how long"));
    }
    used.add(
        new Description(
            HttpHeaders.RETRY_AFTER, true, "Seconds to wait before retrying this request"));
    this.descriptions = List.copyOf(used);
    this.names = used.stream().map(Description::name).toList();
  }

  public List<Description> descriptions() {
    return descriptions;
  }

  /** Returns the headers in use that a script on another origin needs to read. */
  public List<String> names() {
    return names;
  }

  public static HttpStatus status(Decision refusal) {
    return switch (refusal.outcome()) {
      case STORE_UNAVAILABLE -> HttpStatus.SERVICE_UNAVAILABLE;
      case BLOCKED -> HttpStatus.FORBIDDEN;
      case ALLOWED, LIMITED, NEVER_FITS, BANNED -> HttpStatus.TOO_MANY_REQUESTS;
    };
  }

  /**
   * Writes a decision's headers. The limit is null if only the decision is known, as when the
   * application throws a refusal.
   */
  public void write(Decision decision, @Nullable Limit limit, BiConsumer<String, String> headers) {
    boolean counted = decision.limit() != Decision.UNCOUNTED;
    if (counted && xRateLimit) {
      Duration reset =
          resetInEpoch
              ? decision.resetAfter().plus(clock.nowMicros(), ChronoUnit.MICROS)
              : decision.resetAfter();
      headers.accept(LIMIT, Long.toString(decision.limit()));
      headers.accept(REMAINING, Long.toString(decision.remaining()));
      headers.accept(RESET, Long.toString(seconds(reset)));
    }
    if (counted && ietf) {
      IetfFields.write(
          decision, limit != null ? limit : policies.limitBehind(decision), clock, headers);
    }
    if (!decision.allowed()) {
      headers.accept(HttpHeaders.CACHE_CONTROL, "no-store");
      if (!decision.retryAfter().equals(Decision.NEVER)) {
        headers.accept(HttpHeaders.RETRY_AFTER, Long.toString(seconds(decision.retryAfter())));
      }
    }
  }

  /** Rounds up, so that a client that waits this long is not early. */
  public static long seconds(Duration duration) {
    return duration.plusNanos(999_999_999).toSeconds();
  }
}
