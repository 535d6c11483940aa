package dev.ratelimit.web.response;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.Decision;
import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Quotient;
import dev.ratelimit.limit.SlidingCounter;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.support.MicroClock;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The two structured fields of draft-ietf-httpapi-ratelimit-headers. Draft 12 calls {@code a} and
 * {@code w} what draft 10 calls {@code r} and {@code t}. A client ignores the parameters that it
 * does not know, so both pairs are sent.
 */
final class IetfFields {
  static final String POLICY = "RateLimit-Policy";
  static final String STATE = "RateLimit";

  private IetfFields() {}

  static void write(
      Decision decision,
      @Nullable Limit limit,
      MicroClock clock,
      BiConsumer<String, String> headers) {
    String name = quote(decision.policy());
    headers.accept(
        POLICY, name + ";q=" + decision.limit() + (limit == null ? "" : extent(limit, clock)));
    // The draft says that Retry-After should not be earlier than t.
    Duration reset =
        decision.allowed() || decision.retryAfter().equals(Decision.NEVER)
            ? decision.resetAfter()
            : decision.retryAfter();
    long left = decision.remaining();
    long seconds = RateLimitHeaders.seconds(reset);
    headers.accept(
        STATE,
        limit instanceof Concurrency
            ? name + ";r=" + left + ";a=" + left
            : name + ";r=" + left + ";t=" + seconds + ";a=" + left + ";w=" + seconds);
  }

  private static String extent(Limit limit, MicroClock clock) {
    if (limit instanceof Bucket bucket) {
      // The window is the time to refill the whole bucket, so that q/w is the rate even with a
      // burst.
      return window(
          Quotient.of(bucket.capacity(), bucket.periodMicros(), 0, bucket.count()).roundedUp());
    } else if (limit instanceof FixedWindow fixed) {
      return window(fixed.periodMicros());
    } else if (limit instanceof SlidingLog log) {
      return window(log.periodMicros());
    } else if (limit instanceof SlidingCounter counter) {
      return window(counter.periodMicros());
    } else if (limit instanceof CalendarQuota quota) {
      long now = clock.nowMicros();
      long days =
          switch (quota.unit()) {
            case DAY -> 1;
            case WEEK -> 7;
            case MONTH ->
                Math.round(
                    (double) (quota.endAfter(now) - quota.startOfPeriod(now))
                        / TimeUnit.DAYS.toMicros(1));
          };
      return ";w=" + TimeUnit.DAYS.toSeconds(days);
    }
    return ";qu=\"concurrent-requests\"";
  }

  /** Rounds up to whole seconds, which never promises a higher rate than there is. */
  private static String window(long micros) {
    return ";w=" + RateLimitHeaders.seconds(Duration.of(micros, ChronoUnit.MICROS));
  }

  /** A structured string holds only printable ASCII, so other bytes are percent-encoded. */
  static String quote(String name) {
    StringBuilder quoted = new StringBuilder(name.length() + 2).append('"');
    for (byte b : name.getBytes(UTF_8)) {
      if (b < ' ' || b > '~' || b == '%') {
        quoted.append('%').append(HexFormat.of().withUpperCase().toHexDigits(b));
      } else {
        quoted.append(b == '"' || b == '\\' ? "\\" : "").append((char) b);
      }
    }
    return quoted.append('"').toString();
  }
}
