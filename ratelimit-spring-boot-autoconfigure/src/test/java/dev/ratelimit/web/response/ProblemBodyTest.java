package dev.ratelimit.web.response;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ProblemBodyTest {

  @Test
  void anEmptyLimitIsUsedUp() {
    assertThat(detail(100, 0)).isEqualTo("The rate limit is used up. Retry in 30 s.");
  }

  @Test
  void aCostlyRequestIsToldWhatRemains() {
    assertThat(detail(100, 7)).contains("7 of 100 remain").endsWith("Retry in 30 s.");
  }

  @Test
  void aRefusalWithoutACountShowsNoFigures() {
    assertThat(detail(Decision.UNCOUNTED, Decision.UNCOUNTED)).isEqualTo(detail(100, 0));
  }

  private static String detail(long limit, long remaining) {
    Duration wait = Duration.ofSeconds(30);
    return ProblemBody.detail(
        new Decision(Decision.Outcome.LIMITED, "plan", limit, remaining, wait, wait));
  }
}
