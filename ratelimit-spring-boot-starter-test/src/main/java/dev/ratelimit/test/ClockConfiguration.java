package dev.ratelimit.test;

import dev.ratelimit.support.MicroClock;
import java.time.Instant;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;

/** Puts the limiter on a {@link RateLimitClock}. */
@TestConfiguration(proxyBeanMethods = false)
class ClockConfiguration {

  @Bean("dev.ratelimit.rateLimitClock")
  RateLimitClock rateLimitClock() {
    return new RateLimitClock();
  }

  @Bean("dev.ratelimit.rateLimitMicroClock")
  MicroClock rateLimitMicroClock(RateLimitClock clock) {
    return () -> {
      Instant now = clock.instant();
      return now.getEpochSecond() * 1_000_000 + now.getNano() / 1_000;
    };
  }
}
