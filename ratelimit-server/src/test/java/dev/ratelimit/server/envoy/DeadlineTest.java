package dev.ratelimit.server.envoy;

import static dev.ratelimit.server.Descriptors.call;
import static dev.ratelimit.server.Descriptors.hits;
import static dev.ratelimit.server.Descriptors.named;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.server.TestServer;
import dev.ratelimit.testing.RedisServer;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitResponse;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitResponse.Code;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitServiceGrpc;
import io.grpc.InsecureChannelCredentials;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** The wait for Redis is ten times the deadline here, so only the deadline can end a call. */
class DeadlineTest {

  @Test
  void whileRedisIsFrozenEachCallIsAnsweredWithinItsDeadlineAndOnlyThoseThatPassAreCounted() {
    try (RedisServer redis = RedisServer.process();
        TestServer server = TestServer.on(redis)) {
      var envoy = server.envoy();
      envoy.shouldRateLimit(
          call(named("tokens", "a"), named("payments", "a"), hits(100, named("quota", "a"))));

      redis.freeze();
      try {
        assertThat(
                envoy
                    .withDeadlineAfter(3, TimeUnit.SECONDS)
                    .shouldRateLimit(call(named("tokens", "a")))
                    .getOverallCode())
            .isEqualTo(Code.OK);
        assertThat(
                envoy
                    .withDeadlineAfter(3, TimeUnit.SECONDS)
                    .shouldRateLimit(call(named("payments", "a")))
                    .getOverallCode())
            .isEqualTo(Code.OVER_LIMIT);
        assertThat(
                envoy
                    .withDeadlineAfter(3, TimeUnit.SECONDS)
                    .shouldRateLimit(call(named("quota", "a")))
                    .getOverallCode())
            .as("a caller who had used everything")
            .isEqualTo(Code.OVER_LIMIT);
      } finally {
        redis.thaw();
      }

      assertThat(server.bean(MeterRegistry.class).counter("ratelimit.server.late").count())
          .isEqualTo(3);
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () ->
                  assertThat(
                          envoy
                              .shouldRateLimit(
                                  call(
                                      hits(0, named("tokens", "a")),
                                      hits(0, named("payments", "a"))))
                              .getStatusesList())
                      .extracting(status -> status.getLimitRemaining())
                      .containsExactly(98, 99));
    }
  }

  @Test
  void parallelLateCallsShareWhatRemainsAndNoneTakesASlotThatNeedsAWait() throws Exception {
    try (RedisServer redis = RedisServer.process();
        TestServer server = TestServer.on(redis, "ratelimit.server.max-wait=2s")) {
      var envoy =
          RateLimitServiceGrpc.newFutureStub(server.channel(InsecureChannelCredentials.create()));
      envoy.shouldRateLimit(call(hits(95, named("quota", "a")), named("paced", "busy"))).get();

      redis.freeze();
      try {
        List<Future<RateLimitResponse>> quota = new ArrayList<>();
        List<Future<RateLimitResponse>> idle = new ArrayList<>();
        List<Future<RateLimitResponse>> busy = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
          quota.add(envoy.shouldRateLimit(call(named("quota", "a"))));
          idle.add(envoy.shouldRateLimit(call(named("paced", "idle"))));
          busy.add(envoy.shouldRateLimit(call(named("paced", "busy"))));
        }
        assertThat(passed(quota)).isEqualTo(5);
        assertThat(passed(idle)).isEqualTo(1);
        assertThat(passed(busy)).isZero();
      } finally {
        redis.thaw();
      }
    }
  }

  private static int passed(List<Future<RateLimitResponse>> answers) throws Exception {
    int passed = 0;
    for (Future<RateLimitResponse> answer : answers) {
      passed += answer.get().getOverallCode() == Code.OK ? 1 : 0;
    }
    return passed;
  }

  @Test
  void aSlotThatIsFurtherOffThanTheDeadlineIsRefused() {
    try (TestServer server = TestServer.start("ratelimit.server.max-wait=50ms")) {
      var envoy = server.envoy();
      assertThat(envoy.shouldRateLimit(call(named("paced", "a"))).getOverallCode())
          .isEqualTo(Code.OK);
      assertThat(envoy.shouldRateLimit(call(named("paced", "a"))).getOverallCode())
          .isEqualTo(Code.OVER_LIMIT);
    }
  }
}
