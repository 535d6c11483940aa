package dev.ratelimit.test;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

/** The example in docs/guides/testing.md. */
@WebMvcTest(InvoiceController.class)
@AutoConfigureRateLimiter
class InvoiceControllerTest {

  @Autowired MockMvcTester mvc;
  @Autowired RateLimitClock clock;

  @Test
  void aReportIsAllowedOnceAnHour() {
    assertThat(mvc.get().uri("/report")).hasStatus(200);
    assertThat(mvc.get().uri("/report")).hasStatus(429).hasHeader("Retry-After", "3600");

    clock.advance(Duration.ofHours(1));
    assertThat(mvc.get().uri("/report")).hasStatus(200);
  }
}
