package dev.ratelimit.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import dev.ratelimit.RateLimitAdmin;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Operator;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The "after" side of docs/guides/bucket4j.md. The benchmarks module has the "before" side. */
class Bucket4jGuideTest {

  private static App app;
  private static RateLimiter rateLimiter;

  @BeforeAll
  static void start() {
    app =
        App.start(
            """
            ratelimit:
              policies:
                api: { paths: /api/**, limits: 100/min }
                trial: { paths: /trial/**, limits: 100/min, shadow: true }
                exports: { limits: 50/hour }
            management.endpoints.web.exposure.include: health, ratelimit
            """,
            App.Anything.class,
            App.FrozenTime.class);
    rateLimiter = app.limiter();
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void thePolicyCountsByUserOrElseByAddress() {
    assertThat(app.statuses(100, "/api/orders")).containsOnly(200);

    App.Reply refused = app.send("/api/orders");
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.header("Retry-After")).isEqualTo("1");
    assertThat(app.send("/api/orders", App.basic("acme", "secret")).remaining()).isEqualTo(99);
  }

  @Test
  void aShadowPolicyShowsWhomItWouldRefuse() {
    assertThat(app.statuses(120, "/trial/orders")).containsOnly(200);

    List<Map<String, Object>> refused =
        new Operator(app).overview("$.top.mostRefused[?(@.shadow == true)]");
    assertThat(refused).hasSize(1);
    assertThat(refused.get(0))
        .containsEntry("key", "ip:127.0.0.1")
        .containsEntry("tier", "free")
        .containsEntry("count", 20);
  }

  @Test
  void aShadowPolicyAllowsEveryCallFromCode() {
    assertThat(rateLimiter.tryAcquire("trial", "shadowed", 0).allowed()).isTrue();
    assertThat(rateLimiter.tryAcquire("trial", "shadowed", 100).allowed()).isTrue();
    assertThat(rateLimiter.tryAcquire("trial", "shadowed", 100).allowed()).isTrue();
  }

  @Test
  void aFailedExportIsRefunded() {
    Supplier<String> failing =
        () -> {
          throw new IllegalStateException();
        };

    assertThatThrownBy(() -> export("acme", 30, failing)).isInstanceOf(IllegalStateException.class);
    assertThat(export("acme", 30, () -> "report")).isEqualTo("report");
    assertThatThrownBy(() -> export("acme", 30, () -> "report"))
        .isInstanceOf(RateLimitExceededException.class);
  }

  @Test
  void aDecisionHasWhatAProbeHas() {
    assertThat(rateLimiter.peek("exports", "probe").remaining()).isEqualTo(50);
    assertThat(rateLimiter.tryAcquire("exports", "probe", 45).remaining()).isEqualTo(5);

    Decision refused = rateLimiter.tryAcquire("exports", "probe", 10);
    assertThat(refused.remaining()).isEqualTo(5);
    assertThat(refused.retryAfter()).isEqualTo(Duration.ofMinutes(6));
    assertThat(refused.resetAfter()).isEqualTo(Duration.ofMinutes(54));

    app.bean(RateLimitAdmin.class).reset("exports", "probe");
    assertThat(rateLimiter.peek("exports", "probe").remaining()).isEqualTo(50);
  }

  @Test
  void aCostAboveTheAllowanceIsRefusedEvenWithATimeout() {
    Caller caller = new Caller("large", null);

    assertThat(rateLimiter.tryAcquire("exports", caller, 51, Duration.ofDays(1)).outcome())
        .isEqualTo(Decision.Outcome.NEVER_FITS);
  }

  @Test
  void settlingChargesPastTheLimit() {
    try (Permit permit = rateLimiter.acquire("exports", "overdrawn")) {
      permit.settle(99);
    }

    assertThat(rateLimiter.peek("exports", "overdrawn").retryAfter())
        .isEqualTo(Duration.ofHours(1));
  }

  String export(String customer, int pages, Supplier<String> render) {
    try (Permit permit = rateLimiter.acquire("exports", new Caller(customer, null), pages)) {
      if (!permit.allowed()) {
        throw new RateLimitExceededException(permit.decision());
      }
      try {
        return render.get();
      } catch (RuntimeException e) {
        permit.settle(0);
        throw e;
      }
    }
  }
}
