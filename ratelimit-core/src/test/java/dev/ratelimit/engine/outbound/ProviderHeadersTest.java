package dev.ratelimit.engine.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProviderHeadersTest {

  /** 1772452800 in epoch seconds. */
  private static final Instant NOW = Instant.parse("2026-03-02T12:00:00Z");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          429 | 3000   | Retry-After: 3
          503 | 3000   | retry-after:  3
          403 | 60000  | Retry-After: 60
          429 | 2500   | Retry-After: 2.5
          429 | 150    | Retry-After: 1 & retry-after-ms: 150
          429 | 30000  | Retry-After: Mon, 02 Mar 2026 12:00:30 GMT
          429 | 30000  | Retry-After: Monday, 02-Mar-26 12:00:30 GMT
          429 | 30000  | Retry-After: Mon Mar  2 12:00:30 2026
          429 | 30000  | Retry-After: Mon, 02 Mar 2026 11:00:30 GMT & Date: Mon, 02 Mar 2026 11:00:00 GMT
          429 | 30000  | Retry-After: Mon, 02 Mar 2026 12:00:30 GMT & Date: Mon, 02 Mar 2026 11:59:59 GMT
          429 | 3000   | Retry-After: 3 & RateLimit: "day";r=0;t=30
          429 | 30000  | Retry-After: soon & RateLimit: "day";r=0;t=30
          200 | 30000  | RateLimit: "burst";r=5;t=99, "day";t=30;r=0;pk=:YQ==:, "s";r=0;t=1
          200 | 5000   | RateLimit: limit=10, remaining=0, reset=5
          200 | 5000   | RateLimit-Remaining: 0 & RateLimit-Reset: 5
          403 | 45000  | x-ratelimit-remaining: 0 & x-ratelimit-reset: 1772452845
          200 | 45500  | X-Rate-Limit-Remaining: 0 & X-Rate-Limit-Reset: 1772452845500
          200 | 45000  | X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 45
          200 | 12     | x-ratelimit-remaining-requests: 0 & x-ratelimit-reset-requests: 12ms & x-ratelimit-remaining-tokens: 9 & x-ratelimit-reset-tokens: 6m0s
          200 | 179560 | x-ratelimit-remaining-tokens: 0 & x-ratelimit-reset-tokens: 2m59.56s
          200 | 7250   | anthropic-ratelimit-input-tokens-remaining: 0 & anthropic-ratelimit-input-tokens-reset: 2026-03-02T12:00:07.25Z
          429 | 31622400000 | Retry-After: 99999999999999999999999999
          429 | 31622400000 | Retry-After: +999999999-12-31T00:00:00Z
          """)
  void aPauseIsReadFromEachProvidersHeaders(int status, long millis, String headers) {
    assertThat(Fleet.headers(headers.split("&", -1)).pause(status, NOW).time()).hasMillis(millis);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          202 | Retry-After: 3
          429 | Retry-After: 0
          429 | Retry-After: -3
          429 | Retry-After: NaN
          429 | Retry-After: 1e9
          429 | Retry-After:
          429 | Retry-After: Mon, 02 Mar 2026 11:00:00 GMT
          200 | X-RateLimit-Remaining: 1 & X-RateLimit-Reset: 45
          200 | X-RateLimit-Remaining: -1 & X-RateLimit-Reset: 45
          200 | X-RateLimit-Remaining: 0
          200 | X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 1772452700
          200 | X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 45 & Age: 20
          200 | x-ratelimit-remaining-tokens: 0 & x-ratelimit-reset-tokens: 6m0x
          200 | RateLimit: "day";r=0
          200 | RateLimit: "day";r=0;t=-5
          200 | RateLimit: "a;r=0;t=9;";r=5;t=30
          200 | RateLimit: "a";r=0, "b";r=5;t=30
          """)
  void otherHeadersAndMalformedOnesAskForNoPause(int status, String headers) {
    assertThat(Fleet.headers(headers.split("&", -1)).pause(status, NOW)).isNull();
  }
}
