package dev.ratelimit.web.response;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Stack;
import java.time.Instant;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@Stack.Both
class HeaderStylesTest {
  private static final String[] ORIGIN = {"Origin", "https://app.example"};
  private static final String SETTINGS =
      """
      ratelimit.policies:
        rate: { paths: /rate, limits: 2/min }
        burst: { paths: /burst, limits: 5/s burst 10 }
        fast: { paths: /fast, limits: 3/100ms }
        log: { paths: /log, limits: 7/15min, algorithm: sliding-window-log }
        month: { paths: /month, limits: 9/month }
        busy: { paths: /busy, limits: 2 concurrent }
        twins: { paths: /twins, limits: "1/min, 1/hour" }
        code: { limits: 1/hour }
      """;

  @RestController
  record Thrower(RateLimiter limiter) {
    @GetMapping("/thrown")
    String thrown() {
      limiter.tryAcquire("code", "a");
      throw new RateLimitExceededException(limiter.tryAcquire("code", "a"));
    }
  }

  @AutoClose private static final App ietf = start("ietf");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      burst | q=10;w=2                     | r=9;t=1;a=9;w=1
      fast  | q=3;w=1                      | r=2;t=1;a=2;w=1
      log   | q=7;w=900                    | r=6;t=900;a=6;w=900
      month | q=9;w=2678400                | r=8;t=2548800;a=8;w=2548800
      busy  | q=2;qu="concurrent-requests" | r=1;a=1
      """)
  void ietfDescribesEachKindOfLimit(String name, String policy, String state) {
    App.Reply reply = ietf.send("/" + name);
    assertThat(reply.header("RateLimit-Policy")).isEqualTo('"' + name + "\";" + policy);
    assertThat(reply.header("RateLimit")).isEqualTo('"' + name + "\";" + state);
  }

  @Test
  void anIetfRefusalNamesTheWindowThatRefusedAndAgreesWithRetryAfter() {
    ietf.statuses(2, "/rate");
    App.Reply refused = ietf.send("/rate");
    assertThat(refused.header("RateLimit")).isEqualTo("\"rate\";r=0;t=30;a=0;w=30");
    assertThat(refused.header("Retry-After")).isEqualTo("30");
    ietf.send("/twins");
    assertThat(ietf.send("/twins").header("RateLimit-Policy")).isEqualTo("\"twins\";q=1;w=3600");
    assertThat(ietf.send("/thrown").header("RateLimit-Policy")).isEqualTo("\"code\";q=1;w=3600");
  }

  @Test
  void anyPolicyNameIsAStructuredString() {
    assertThat(IetfFields.quote("a \"b\"\\é%\r\n")).isEqualTo("\"a \\\"b\\\"\\\\%C3%A9%25%0D%0A\"");
  }

  @Test
  void githubGivesTheResetInEpochSeconds() {
    try (App app = start("github")) {
      app.bean(FakeClock.class).set(Instant.ofEpochMilli(1_800_000_000_500L));
      assertThat(app.send("/rate").header("X-RateLimit-Reset")).isEqualTo("1800000031");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      x-ratelimit    | x-ratelimit-limit x-ratelimit-remaining x-ratelimit-reset retry-after
      [GitHub, IETF] | x-ratelimit-limit x-ratelimit-remaining x-ratelimit-reset ratelimit-policy ratelimit retry-after
      ietf           | ratelimit-policy ratelimit retry-after
      none           | retry-after
      """)
  void exactlyTheChosenHeadersAreSentAndExposed(String styles, String names) {
    String[] expected = names.split(" ", -1);
    try (App app = start(styles)) {
      assertThat(ours(app.send("/twins", ORIGIN)))
          .containsExactlyInAnyOrder(Arrays.copyOf(expected, expected.length - 1));
      App.Reply refused = app.send("/twins", ORIGIN);
      assertThat(ours(refused)).containsExactlyInAnyOrder(expected);
      assertThat(refused.header("Access-Control-Expose-Headers"))
          .isEqualToIgnoringCase(String.join(", ", expected));
      assertThat(refused.header("Cache-Control")).isEqualTo("no-store");
    }
  }

  private static Stream<String> ours(App.Reply reply) {
    return reply.response().headers().map().keySet().stream()
        .map(name -> name.toLowerCase(Locale.ROOT))
        .filter(name -> name.matches(".*ratelimit.*|retry-after"));
  }

  private static App start(String styles) {
    return App.start(
        SETTINGS + "ratelimit.headers: " + styles,
        App.FrozenTime.class,
        App.Anything.class,
        Thrower.class);
  }
}
