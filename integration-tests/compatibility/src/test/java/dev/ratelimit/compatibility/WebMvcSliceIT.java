package dev.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.test.AutoConfigureRateLimiter;
import dev.ratelimit.test.RateLimitClock;
import java.time.Duration;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

@WebMvcTest(properties = "ACME_KEY=acme-key")
@AutoConfigureRateLimiter
class WebMvcSliceIT {

  @Autowired MockMvcTester mvc;
  @Autowired RateLimitClock clock;

  @RepeatedTest(2)
  void eachTestHasCleanCountsAndItsOwnTime() {
    assertThat(mvc.get().uri("/invoices")).hasHeader("X-RateLimit-Remaining", "1");
    assertThat(mvc.get().uri("/reset?email=ann")).hasStatus(200);
    assertThat(mvc.get().uri("/reset?email=ann")).hasStatus(429).hasHeader("Retry-After", "86400");
    clock.advance(Duration.ofDays(1));
    assertThat(mvc.get().uri("/reset?email=ann")).hasStatus(200);
  }
}
