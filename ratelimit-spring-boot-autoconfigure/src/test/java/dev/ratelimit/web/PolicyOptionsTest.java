package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.admin.events.EventPublisher;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.RedisServer;
import dev.ratelimit.testing.Stack;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ResponseEntity;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Bans, counted statuses, settling, and the limits that need no store. */
@Stack.Both
class PolicyOptionsTest {

  private static final String SETTINGS =
      """
      ratelimit:
        redis.clock: application
        tiers: { free: 100/day, staff: unlimited, gone: blocked }
        api-keys:
          acme.key: acme-key
          staff: { key: staff-key, tier: staff }
          gone: { key: gone-key, tier: gone }
        policies:
          plan: { paths: /api/**, count-status: 2xx }
          login: { paths: /private, key: ip, limits: 2/day, algorithm: sliding-window-log, count-status: [401, 403] }
          tokens.limits: 1000/hour
          banning: { paths: /ban, limits: 1/s, ban: { after: 3, within: 1m, duration: 15m } }
          mixed: { paths: /mixed, algorithm: fixed-window, limits: "3/min, 5/month, 9/s burst 9, 4 concurrent" }
      """;

  static class Model {
    @RateLimited(policy = "tokens")
    void complete() {}
  }

  @RestController
  static class Api {
    private final RateLimiter limiter;
    private final Model model;

    Api(RateLimiter limiter, Model model) {
      this.model = model;
      this.limiter = limiter;
    }

    @GetMapping("/api/status/{status}")
    CompletableFuture<ResponseEntity<Void>> status(@PathVariable int status) {
      return CompletableFuture.supplyAsync(() -> ResponseEntity.status(status).build());
    }

    @GetMapping("/api/throws")
    void fail() {
      throw new IllegalStateException();
    }

    @GetMapping("/api/export/{rows}")
    @RateLimited(cost = 10)
    ResponseEntity<Void> export(
        @PathVariable long rows, @RequestParam(defaultValue = "200") int status) {
      limiter.settleRequest("plan", rows);
      return ResponseEntity.status(status).build();
    }

    @GetMapping("/chat")
    void chat() {
      model.complete();
      limiter.settleRequest("tokens", 900);
    }

    @GetMapping("/log")
    @RateLimited(value = "2/min", algorithm = "sliding-window-log")
    void logged() {}
  }

  @AutoClose
  private static final App app =
      App.onRedis(
          SETTINGS + "logging.level.org.apache.catalina: 'off'",
          App.FrozenTime.class,
          App.Anything.class,
          App.BlockingControllers.class,
          Api.class,
          Model.class);

  private final FakeClock clock = app.bean(FakeClock.class);

  @BeforeEach
  void refill() {
    clock.advance(Duration.ofDays(40));
  }

  @Test
  void unlimitedAndBlockedNeverTouchTheStore() {
    // An earlier test's quota warning asks Redis in the background.
    Executor events =
        (Executor) ReflectionTestUtils.getField(app.bean(EventPublisher.class), "thread");
    CompletableFuture.runAsync(() -> {}, events).join();
    long calls = RedisServer.shared().scriptCalls();
    App.Reply staff = app.send("/api/export/5", "X-API-Key", "staff-key");
    assertThat(staff.status()).isEqualTo(200);
    assertThat(staff.header("X-RateLimit-Limit")).isNull();
    App.Reply gone = app.send("/api/x", "X-API-Key", "gone-key");
    assertThat(gone.status()).isEqualTo(403);
    assertThat(gone.header("Retry-After")).isNull();
    assertThat(gone.body()).contains("blocked", "[\"plan\"]");
    assertThat(RedisServer.shared().scriptCalls()).isEqualTo(calls);
  }

  @Test
  void otherStatusesAreRefunded() {
    Stream.of(
            "/api/status/201",
            "/api/status/404",
            "/api/throws",
            "/api/export/30?status=500",
            "/api/x")
        .forEach(path -> app.send(path, "X-API-Key", "acme-key"));
    awaitRemaining(98);
  }

  @Test
  void onlyFailedLoginsCount() {
    assertThat(app.statuses(5, "/private", App.basic("user", "secret")).get(4)).isEqualTo(200);
    await().until(() -> app.send("/private", App.basic("user", "secret")).remaining() == 1);
    await().until(() -> app.send("/private", App.basic("user", "wrong")).remaining() == 0);
    assertThat(app.statuses(2, "/private", App.basic("user", "wrong"))).endsWith(429);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 3, 10, 60, 500})
  void aControllerSettlesItsOwnRequest(long rows) {
    assertThat(app.send("/api/export/" + rows, "X-API-Key", "acme-key").remaining())
        .isEqualTo(Math.max(0, 100 - rows));
    awaitRemaining(Math.max(0, 100 - rows));
  }

  @Test
  void repeatedRefusalsShutACallerOutForAWhile() {
    assertThat(Stream.generate(() -> app.send("/ban").header("Retry-After")).limit(5))
        .containsExactly(null, "1", "1", "900", "900");
    assertThat(app.send("/ban", "X-API-Key", "acme-key").status()).isEqualTo(200);
    clock.advance(Duration.ofSeconds(899));
    assertThat(app.send("/ban").body()).contains("Too many requests were refused. Retry in 1 s.");
    clock.advance(Duration.ofSeconds(1));
    assertThat(app.send("/ban").status()).isEqualTo(200);
  }

  @Test
  void aControllerSettlesWhatAServiceWasCharged() {
    assertThat(app.send("/chat").remaining()).isEqualTo(100);
  }

  @Test
  void refusalsFarApartEarnNoBan() {
    for (int i = 0; i < 5; i++) {
      assertThat(app.statuses(2, "/ban")).containsExactly(200, 429);
      clock.advance(Duration.ofSeconds(31));
    }
  }

  @Test
  void aMixOfKindsIsChargedAllOrNone() {
    assertThat(app.statuses(6, "/mixed")).containsExactly(200, 200, 200, 429, 429, 429);
    clock.advance(Duration.ofMinutes(1));
    assertThat(app.statuses(3, "/mixed")).containsExactly(200, 200, 429);
    assertThat(app.send("/mixed").limit()).isEqualTo(5);
  }

  @Test
  void anAnnotationChoosesItsAlgorithm() {
    app.statuses(2, "/log");
    assertThat(app.send("/log").header("Retry-After")).isEqualTo("60");
  }

  /** A refund follows the response. */
  private static void awaitRemaining(long remaining) {
    await()
        .untilAsserted(
            () -> assertThat(app.limiter().peek("plan", "acme").remaining()).isEqualTo(remaining));
  }
}
