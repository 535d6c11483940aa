package dev.ratelimit.test;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Permit;
import dev.ratelimit.RateLimiter;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.test.web.servlet.assertj.MockMvcTester;
import org.springframework.test.web.servlet.assertj.MvcTestResult;

/** The examples of a tier and a quota in docs/guides/testing.md. */
@ActiveProfiles("guide")
@WebMvcTest(controllers = InvoiceController.class, properties = "ACME_KEY=test-key")
@AutoConfigureRateLimiter
class PlanTest {

  @Autowired MockMvcTester mvc;
  @Autowired RateLimitClock clock;
  @Autowired RateLimiter rateLimiter;

  @Test
  void theQuotaResetsOnTheFirstOfTheMonth() {
    try (Permit permit = rateLimiter.acquire("plan", new Caller("acme", "pro"), 1)) {
      permit.settle(1_000_000);
    }

    clock.advanceTo(Instant.parse("2024-01-31T23:00:00Z"));
    assertThat(requestAsAcme()).hasStatus(429).hasHeader("Retry-After", "3600");

    clock.advanceTo(Instant.parse("2024-02-01T00:00:00Z"));
    assertThat(requestAsAcme()).hasStatus(200);
  }

  @Test
  void anApiKeyGetsItsTier() {
    assertThat(mvc.get().uri("/api/invoices")).hasHeader("X-RateLimit-Limit", "100");
    assertThat(requestAsAcme()).hasHeader("X-RateLimit-Limit", "2000");
  }

  private MvcTestResult requestAsAcme() {
    return mvc.get().uri("/api/invoices").header("X-API-Key", "test-key").exchange();
  }
}
