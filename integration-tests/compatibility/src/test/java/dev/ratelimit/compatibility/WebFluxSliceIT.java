package dev.ratelimit.compatibility;

import dev.ratelimit.test.AutoConfigureRateLimiter;
import dev.ratelimit.test.RateLimitClock;
import java.time.Duration;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;
import org.springframework.test.web.reactive.server.WebTestClient;

@WebFluxTest(properties = "ACME_KEY=acme-key")
@AutoConfigureRateLimiter
class WebFluxSliceIT {

  @Autowired WebTestClient client;
  @Autowired RateLimitClock clock;

  @RepeatedTest(2)
  void eachTestHasCleanCountsAndItsOwnTime() {
    get("/invoices").expectHeader().valueEquals("X-RateLimit-Remaining", "1");
    get("/reset?email=ann").expectStatus().isOk();
    get("/reset?email=ann").expectHeader().valueEquals("Retry-After", "86400");
    clock.advance(Duration.ofDays(1));
    get("/reset?email=ann").expectStatus().isOk();
  }

  private WebTestClient.ResponseSpec get(String path) {
    return client.mutate().responseTimeout(Node.PATIENCE).build().get().uri(path).exchange();
  }
}
