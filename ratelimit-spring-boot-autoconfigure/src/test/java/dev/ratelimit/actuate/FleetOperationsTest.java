package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Two nodes on one Redis: what an operator does on one takes effect on the other. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FleetOperationsTest {

  private static final String SETTINGS =
      Operator.WRITABLE
          + """
          ratelimit:
            redis: { sync-interval: 100ms, clock: application }
            tiers: { free: 2/day, pro: 9/day }
            policies:
              plan.paths: /api/**
              login: { limits: 1/day, ban: { after: 2, within: 1h, duration: 1h } }
              tenant: { paths: /tenant, key: "header:X-Tenant", limits: 1/day }
              bulk: { limits: 100000/day, consistency: leased }
              later: { limits: 10/day, consistency: async }
              mixed: { algorithm: sliding-window-log, limits: "2/hour, 2/month, 1/min queue 5" }
          """;

  private final String prefix = RedisServer.freshPrefix();
  @AutoClose private final App here = start();
  @AutoClose private final App there = start();
  private final Operator operator = new Operator(here);

  @Test
  void aResetMakesTheAllowanceWholeDespiteARememberedRefusal() {
    assertThat(passing(there, "plan", "reset", 4)).isEqualTo(2);
    assertThat(operator.<String>look("plan", "reset", "$.status")).isEqualTo("limited");

    assertThat(operator.reset("plan", "reset").status()).isEqualTo(200);

    // The clock stands still, so the refusal would be remembered for ever.
    await().until(() -> there.limiter().tryAcquire("plan", "reset").allowed());
    assertThat(operator.<Integer>look("plan", "reset", "$.limits[0].remaining")).isEqualTo(1);
  }

  @Test
  void aResetErasesEveryKindOfCount() {
    there.limiter().tryAcquire("mixed", "kinds");
    assertThat(operator.<List<Integer>>look("mixed", "kinds", "$.limits[*].used"))
        .containsExactly(1, 1, 1);

    operator.reset("mixed", "kinds");

    assertThat(operator.<List<Integer>>look("mixed", "kinds", "$.limits[*].used"))
        .containsExactly(0, 0, 0);
    assertThat(there.limiter().tryAcquire("mixed", "kinds").remaining()).isEqualTo(1);
  }

  @Test
  void aResetLiftsABanAndItsStrikes() {
    passing(there, "login", "mallory", 3);
    assertThat(operator.<String>look("login", "mallory", "$.status")).isEqualTo("banned");

    operator.reset("login", "mallory");

    await().until(() -> there.limiter().peek("login", new Caller("mallory", null)).allowed());
    new Operator(there).look("login", "mallory", "$");
    assertThat(passing(there, "login", "mallory", 1)).isEqualTo(1);
    assertThat(there.limiter().tryAcquire("login", "mallory").outcome())
        .isEqualTo(Decision.Outcome.LIMITED);
  }

  @Test
  void aResetReachesAnAsyncLease() {
    await()
        .pollInterval(Duration.ofMillis(10))
        .until(() -> passing(there, "later", "owing", 1) == 0);

    operator.reset("later", "owing");

    await().until(() -> there.limiter().tryAcquire("later", "owing").remaining() >= 8);
  }

  @Test
  void anOverrideEndsWhatALeaseHasInHand() {
    assertThat(passing(there, "bulk", "hot", 2_000)).isEqualTo(2_000);

    operator.post("bulk", "{'key':'hot','limits':'blocked'}");

    await()
        .until(
            () -> there.limiter().tryAcquire("bulk", "hot").outcome() == Decision.Outcome.BLOCKED);
  }

  @Test
  void anOverrideKeepsWhatWasUsedSurvivesARestartAndCanBeRemoved() {
    assertThat(passing(there, "plan", "upgraded", 3)).isEqualTo(2);

    assertThat(operator.post("plan", "{'key':'upgraded','tier':'PRO'}").status()).isEqualTo(200);

    await().until(() -> limitOn(there, "upgraded") == 9);
    assertThat(there.limiter().tryAcquire("plan", "upgraded").remaining()).isEqualTo(6);
    assertThat(
            new Operator(there)
                .<List<String>>overview("$.overrides[?(@.key == 'caller:upgraded')].tier"))
        .containsExactly("pro");
    try (App restarted = start()) {
      assertThat(limitOn(restarted, "upgraded")).isEqualTo(9);
    }

    assertThat(operator.post("plan", "{'key':'upgraded'}").status()).isEqualTo(200);
    await().until(() -> limitOn(there, "upgraded") == 2);
  }

  @Test
  void anOverrideEndsAtItsTime() {
    operator.post("plan", "{'key':'trial','limits':'50/day','ttl':'30s'}");
    await().until(() -> limitOn(there, "trial") == 50);

    Stream.of(here, there)
        .forEach(app -> app.bean(FakeClock.class).advance(Duration.ofSeconds(30)));

    assertThat(limitOn(there, "trial")).isEqualTo(2);
    assertThat(operator.<List<String>>overview("$.overrides[*].key"))
        .doesNotContain("caller:trial");
  }

  @Test
  void aTemporaryOverrideShowsItsReasonAndThePermanentOneThatReturns() {
    operator.post("plan", "{'key':'layered','limits':'20/day','reason':'Contract 12'}");
    operator.post("plan", "{'key':'layered','limits':'70/day','ttl':'2s','reason':'Launch'}");
    await().until(() -> limitOn(there, "layered") == 70);
    assertThat(new Operator(there).<String>look("plan", "layered", "$.override.reason"))
        .isEqualTo("Launch");
    assertThat(operator.<String>look("plan", "layered", "$.override.beneath.reason"))
        .isEqualTo("Contract 12");

    Stream.of(here, there).forEach(app -> app.bean(FakeClock.class).advance(Duration.ofSeconds(2)));

    assertThat(List.of(here, there)).allMatch(app -> limitOn(app, "layered") == 20);
  }

  @Test
  void topKeysAddUpTheNodesAndMaskValues() {
    here.statuses(30, "/tenant", "X-Tenant", "s3cret-tenant");
    there.statuses(21, "/tenant", "X-Tenant", "s3cret-tenant");

    String row = "$.top.mostRefused[?(@.policy == 'tenant')]";
    await()
        .untilAsserted(
            () -> assertThat(operator.<List<Integer>>overview(row + ".count")).containsExactly(50));
    String masked = operator.<List<String>>overview(row + ".key").get(0);
    assertThat(masked).matches("value:#\\p{XDigit}{12}");
    assertThat(operator.<String>look("tenant", "s3cret-tenant", "$.key")).isEqualTo(masked);

    operator.post("tenant", "{'key':'" + masked + "','limits':'5/day'}");

    await().until(() -> there.send("/tenant", "X-Tenant", "s3cret-tenant").limit() == 5);
    assertThat(here.send("/actuator/ratelimit").body()).doesNotContain("s3cret");
    assertThat(
            List.of(
                RedisServer.shared().commands().get(prefix + ":1:top"),
                RedisServer.shared().commands().keys(prefix + ":2:overrides:[0-9]*").stream()
                    .map(RedisServer.shared().commands()::get)
                    .toList()
                    .toString()))
        .allSatisfy(stored -> assertThat(stored).contains("tenant").doesNotContain("s3cret"));
  }

  private App start() {
    return App.onRedis(
        RedisServer.shared().port(), prefix, SETTINGS, App.FrozenTime.class, App.Anything.class);
  }

  private static long limitOn(App app, String id) {
    return app.limiter().peek("plan", new Caller(id, null)).limit();
  }

  private static long passing(App app, String policy, String id, int requests) {
    return IntStream.range(0, requests)
        .filter(i -> app.limiter().tryAcquire(policy, id).allowed())
        .count();
  }
}
