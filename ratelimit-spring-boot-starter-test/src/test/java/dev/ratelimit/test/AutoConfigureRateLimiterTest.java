package dev.ratelimit.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.mockito.Mockito.when;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

/** A repeated test passes the second time only if the first has left nothing behind. */
@SpringBootTest
@AutoConfigureMockMvc
@AutoConfigureRateLimiter
class AutoConfigureRateLimiterTest {

  @Autowired MockMvcTester mvc;
  @Autowired RateLimiter limiter;
  @Autowired RateLimitClock clock;
  @MockitoBean ApiKeyResolver keys;

  @RepeatedTest(2)
  void countsAndTimeStartAfresh() {
    assertThat(clock.instant()).isEqualTo(RateLimitClock.START);
    assertThat(mvc.get().uri("/api/invoices")).hasHeader("X-RateLimit-Remaining", "1");
    assertThat(mvc.get().uri("/api/invoices")).hasStatus(200);
    assertThat(mvc.get().uri("/api/invoices")).hasStatus(429).hasHeader("Retry-After", "30");

    clock.advance(Duration.ofSeconds(30).minusMillis(1));
    assertThat(mvc.get().uri("/api/invoices")).hasStatus(429);
    clock.advance(Duration.ofMillis(1));
    assertThat(mvc.get().uri("/api/invoices")).hasStatus(200);
  }

  @RepeatedTest(2)
  void aMonthEndsWhenTheTestSaysSo() {
    assertThat(limiter.tryAcquire("exports", "acme").allowed()).isTrue();
    assertThat(limiter.tryAcquire("exports", "acme").retryAfter()).isEqualTo(Duration.ofDays(31));

    clock.advanceTo(Instant.parse("2024-02-01T00:00:00Z"));
    assertThat(limiter.tryAcquire("exports", "acme").allowed()).isTrue();
  }

  @RepeatedTest(2)
  void theResolversAnswersAndRationsAreForgotten(RepetitionInfo repetition) {
    boolean first = repetition.getCurrentRepetition() == 1;
    when(keys.resolve("key")).thenReturn(Optional.of(new Caller("acme", first ? "free" : "pro")));
    when(keys.resolve("new-0"))
        .thenReturn(Optional.ofNullable(first ? null : new Caller("bob", "pro")));

    for (String key : List.of("key", "new-0")) {
      assertThat(mvc.get().uri("/api/invoices").header("X-API-Key", key))
          .hasHeader("X-RateLimit-Limit", first ? "2" : "5");
    }
    for (int i = 1; i < 70; i++) {
      mvc.get().uri("/api/invoices").header("X-API-Key", "new-" + i).exchange();
    }
  }

  @Test
  void theClockDoesNotGoBack() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> clock.advanceTo(RateLimitClock.START.minusSeconds(1)))
        .withMessageContaining("only moves forward");
  }

  @Nested
  class InANestedClass {
    @RepeatedTest(2)
    void aBanIsLifted() {
      assertThat(Stream.generate(() -> limiter.tryAcquire("login", "eve").outcome()).limit(3))
          .startsWith(Decision.Outcome.ALLOWED)
          .endsWith(Decision.Outcome.BANNED);
    }
  }
}
