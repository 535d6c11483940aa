package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A deploy renames something that overrides, or callers, still name. */
@ExtendWith(OutputCaptureExtension.class)
@Tag("slow")
class RenamedSettingsTest {
  private static final String SETTINGS =
      Operator.WRITABLE
          + """
          ratelimit:
            redis.sync-interval: 100ms
            default-tier: free
            tiers: { free: 10/day, %s: 1000/day }
            policies.%s: { paths: /login/**, key: "header:X-Id", limits: 5/day }
          """;

  private final String prefix = RedisServer.freshPrefix();

  @Test
  void overridesOfARenamedTierOrPolicyAreWarnedOfOnceAndMetered(CapturedOutput log) {
    try (App old = start("pro", "login")) {
      Operator operator = new Operator(old);
      assertThat(operator.post("plan", "{'key':'acme','tier':'pro'}").status()).isEqualTo(200);
      assertThat(operator.post("login", "{'key':'mallory','limits':'blocked'}").status())
          .isEqualTo(200);
      assertThat(Meters.of(old).gauge("ratelimit.overrides.ignored")).isZero();
    }
    try (App app = start("business", "sign-in")) {
      await()
          .atMost(Duration.ofSeconds(30))
          .until(() -> Meters.of(app).gauge("ratelimit.overrides.ignored") == 2);
      // A change makes the node go through all overrides again.
      assertThat(new Operator(app).post("plan", "{'key':'globex','tier':'business'}").status())
          .isEqualTo(200);

      assertThat(Meters.of(app).gauge("ratelimit.overrides.ignored")).isEqualTo(2);
      assertThat(log.getAll())
          .containsOnlyOnce("Ignoring 1 override(s) of policy 'plan' to tier 'pro'")
          .containsOnlyOnce("Ignoring 1 override(s) of policy 'login'");
    }
  }

  @Test
  void aCallerOfARenamedTierIsWarnedOfOnceAndMetered(CapturedOutput log) {
    try (App app = start("business", "login")) {
      app.send("/api");
      app.send("/api", App.basic("bob", "secret"));
      assertThat(unknownTiers(app)).isZero();

      for (int i = 0; i < 3; i++) {
        assertThat(app.send("/api", App.basic("pro-ann", "secret")).limit()).isEqualTo(10);
      }

      assertThat(unknownTiers(app)).isEqualTo(3);
      assertThat(log.getAll()).containsOnlyOnce("A caller has the tier");
    }
  }

  private static double unknownTiers(App app) {
    return Meters.of(app).registry().get("ratelimit.tiers.unknown").functionCounter().count();
  }

  private App start(String tier, String policy) {
    return App.onRedis(
        RedisServer.shared().port(), prefix, SETTINGS.formatted(tier, policy), App.Anything.class);
  }
}
