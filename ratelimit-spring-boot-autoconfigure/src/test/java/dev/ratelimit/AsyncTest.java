package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.Nodes;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.Random;
import java.util.stream.IntStream;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AsyncTest {
  private static final String POLICIES =
      """
      ratelimit.policies:
        bucket: { limits: 1000/min }
        window: { limits: 1000/min, algorithm: fixed-window }
        counter: { limits: 1000/min, algorithm: sliding-window-counter }
        quota: { limits: 1000/month }
        strict: { limits: 1000/day, on-store-failure: deny }
        guarded: { limits: 2/min, ban: { after: 2, within: 1m, duration: 1h } }
      """;
  private static final String ASYNC = "ratelimit.defaults.consistency: async\n";

  @ParameterizedTest
  @ValueSource(strings = {"bucket", "window", "counter", "quota"})
  void oneNodeAdmitsItsLimitAndItsRetryAfterIsTrue(String policy) {
    try (Nodes nodes = new Nodes(RedisServer.shared(), 0, POLICIES)) {
      RateLimiter limiter = nodes.add(ASYNC).limiter();
      assertThat(limiter.tryAcquire(policy, "acme", 1_001).outcome())
          .isEqualTo(Decision.Outcome.NEVER_FITS);
      for (int i = 1; i <= 100; i++) {
        assertThat(limiter.tryAcquire(policy, "acme", 10).remaining()).isEqualTo(1_000 - 10 * i);
      }
      Decision refusal = limiter.tryAcquire(policy, "acme", 10);
      assertThat(refusal.outcome()).isEqualTo(Decision.Outcome.LIMITED);
      RateLimiter exact = nodes.add("").limiter();
      await().until(() -> exact.peek(policy, "acme").remaining() <= 0);

      nodes.advance(refusal.retryAfter());
      assertThat(limiter.tryAcquire(policy, "acme", 10).allowed()).isTrue();
    }
  }

  @ParameterizedTest
  @CsvSource({"bucket, 20", "bucket, 90", "window, 20", "window, 90", "counter, 20", "counter, 90"})
  @Tag("slow")
  void fiveNodesOfferedTwiceTheLimitStayNearWhatExactAdmits(String policy, int percentToOne) {
    try (Nodes nodes = new Nodes(RedisServer.shared(), 0, POLICIES)) {
      IntStream.range(0, 5).forEach(i -> nodes.add(ASYNC));
      RateLimiter exact = nodes.add("").limiter();
      nodes.awaitNodeCount(5);
      Random random = new Random(7);
      int admitted = 0;
      int reference = 0;
      for (int i = 0; i < 8_000; i++) {
        int node = random.nextInt(100) < percentToOne ? 0 : 1 + random.nextInt(4);
        admitted += nodes.get(node).limiter().tryAcquire(policy, "async").allowed() ? 1 : 0;
        reference += exact.tryAcquire(policy, "exact").allowed() ? 1 : 0;
        // This follows the node's report to Redis, which must not take seconds of the test's time.
        nodes.get(node).limiter().peek(policy, "other");
        nodes.advance(Duration.ofMillis(30));
      }
      assertThat(admitted).isCloseTo(reference, Percentage.withPercentage(5));
    }
  }

  @Test
  @Tag("slow")
  void eachNodeHasItsShareWhileRedisIsSilentAndThenTheFailurePolicyHolds() {
    try (RedisServer redis = RedisServer.process();
        Nodes nodes = new Nodes(redis, 3, POLICIES + ASYNC)) {
      nodes.get(0).close();
      App third = nodes.add("ratelimit.redis.timeout: 2s");
      redis.freeze();

      assertThat(
              IntStream.range(0, 1_000)
                  .filter(i -> third.limiter().tryAcquire("strict", "acme").allowed())
                  .count())
          .isEqualTo(333);
      assertThat(Meters.of(third).fallbacks()).isZero();

      await()
          .until(
              () ->
                  third.limiter().tryAcquire("strict", "acme").outcome()
                      == Decision.Outcome.STORE_UNAVAILABLE);
      redis.thaw();
      Meters.of(third).awaitRecovery();
      assertThat(third.limiter().tryAcquire("strict", "other").allowed()).isTrue();
    }
  }

  @Test
  void whatIsOwedIsPaidWhenIdleAndAtShutdown() {
    try (Nodes nodes = new Nodes(RedisServer.shared(), 1, POLICIES)) {
      RateLimiter exact = nodes.get(0).limiter();
      try (App app = nodes.add(ASYNC)) {
        IntStream.range(0, 30).forEach(i -> app.limiter().tryAcquire("quota", "acme"));
        await()
            .until(
                () -> {
                  nodes.advance(Duration.ofSeconds(1));
                  return exact.peek("quota", "acme").remaining() == 970;
                });
        IntStream.range(0, 30).forEach(i -> app.limiter().tryAcquire("quota", "acme"));
      }
      assertThat(exact.peek("quota", "acme").remaining()).isEqualTo(940);
    }
  }

  @Test
  void aSlidingCounterSlidesWhileItsCallerIsAway() {
    try (Nodes nodes = new Nodes(RedisServer.shared(), 1, POLICIES + ASYNC)) {
      RateLimiter limiter = nodes.get(0).limiter();
      limiter.tryAcquire("counter", "acme", 1_000);
      await().until(() -> limiter.peek("counter", "acme").remaining() == 0);

      nodes.advance(Duration.ofSeconds(90));
      assertThat(limiter.tryAcquire("counter", "acme", 600).retryAfter())
          .isEqualTo(Duration.ofSeconds(6));
      assertThat(limiter.tryAcquire("counter", "acme", 500).allowed()).isTrue();
    }
  }

  @Test
  void whatOneWindowOwesIsNotChargedToTheNext() {
    try (Nodes nodes = new Nodes(RedisServer.shared(), 1, POLICIES + ASYNC)) {
      RateLimiter limiter = nodes.get(0).limiter();
      nodes.advance(Duration.ofMillis(59_990));
      limiter.tryAcquire("window", "acme");
      await().until(() -> limiter.peek("window", "acme").remaining() == 999);
      limiter.tryAcquire("window", "acme", 100);

      nodes.advance(Duration.ofMillis(20));
      assertThat(limiter.tryAcquire("window", "acme", 1_000).allowed()).isTrue();
    }
  }

  @Test
  void aBanReachesTheOtherNodes() {
    try (Nodes nodes = new Nodes(RedisServer.shared(), 2, POLICIES + ASYNC)) {
      await()
          .pollInterval(Duration.ofMillis(10))
          .until(
              () ->
                  nodes.get(0).limiter().tryAcquire("guarded", "acme").outcome()
                      == Decision.Outcome.BANNED);

      nodes.advance(Duration.ofMinutes(10));
      for (int node = 0; node < 2; node++) {
        RateLimiter limiter = nodes.get(node).limiter();
        // A request that costs nothing is never over the limit, so it earns no ban of its own.
        await()
            .until(
                () ->
                    limiter.tryAcquire("guarded", "acme", 0).outcome() == Decision.Outcome.BANNED);
        Decision refusal = limiter.tryAcquire("guarded", "acme");
        assertThat(refusal.outcome()).isEqualTo(Decision.Outcome.BANNED);
        assertThat(refusal.retryAfter()).isEqualTo(Duration.ofMinutes(50));
      }
    }
  }
}
