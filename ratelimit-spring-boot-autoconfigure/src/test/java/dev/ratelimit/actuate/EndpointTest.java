package dev.ratelimit.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.stereotype.Service;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
class EndpointTest {

  private static final String SETTINGS =
      """
      logging.level.dev.ratelimit.RateLimitAdmin: info
      ratelimit:
        tiers: { free: 2/day, pro: "9/day, 90/month" }
        api-keys.acme: { key: s3cret, tier: pro }
        blocked: 203.0.113.0/24
        trusted-proxies: 127.0.0.1
        policies:
          plan.paths: /api/**
          pair: { paths: /pair, key: [caller, "param:q"], limits: 1/day }
          site: { key: global, limits: 5/day }
      """;

  @Service
  static class Mail {
    @RateLimited(value = "3/hour", key = "#to")
    void send(String to) {}
  }

  @AutoClose
  private final App app =
      App.start(Operator.WRITABLE + SETTINGS, App.Anything.class, App.FrozenTime.class, Mail.class);

  private final Operator operator = new Operator(app);

  @Test
  void aLookShowsEachLimitAndSpendsNothing() {
    app.send("/api/x", "X-API-Key", "s3cret");
    operator.look("plan", "acme", "$");

    assertThat(operator.<Map<String, Object>>look("plan", "s3cret ", "$"))
        .containsEntry("key", "caller:acme")
        .containsEntry("tier", "pro")
        .containsEntry("status", "allowed");
    assertThat(operator.<Map<String, Object>>look("plan", "ACME", "$.limits[0]"))
        .isEqualTo(
            Map.of(
                "limit",
                "9/day",
                "used",
                1,
                "remaining",
                8,
                "retryAfterSeconds",
                0,
                "resetAfterSeconds",
                9600));
  }

  @Test
  void aLookUnderAFasterTierDoesNotSpeedUpTheRefill() {
    app.limiter().tryAcquire("plan", "slow", 2);
    Duration wait = app.limiter().tryAcquire("plan", "slow").retryAfter();

    assertThat(app.send("/actuator/ratelimit/plan?key=slow&tier=pro").body())
        .contains("\"remaining\":7");

    assertThat(app.limiter().tryAcquire("plan", "slow").retryAfter()).isEqualTo(wait);
  }

  @Test
  void aLookTakesTheCostOfTheRequestInQuestion() {
    app.limiter().tryAcquire("plan", "costly");

    assertThat(app.send("/actuator/ratelimit/plan?key=costly&cost=2").body())
        .contains("\"limited\"");
    assertThat(app.send("/actuator/ratelimit/plan?key=costly&cost=3").body()).contains("neverFits");
  }

  @Test
  void theDigestOfALongIdCanBePastedBack() {
    String label = operator.look("plan", "n".repeat(80), "$.key");

    operator.post("plan", "{'key':'" + label + "','tier':'pro'}");

    assertThat(app.limiter().tryAcquire("plan", "n".repeat(80)).limit()).isEqualTo(9);
  }

  @Test
  void aBareNameFindsTheUserButGrantsItNothing() {
    app.statuses(3, "/api/x", App.basic("alice", "secret"));

    assertThat(operator.<String>look("plan", "alice", "$.key")).isEqualTo("user:alice");
    assertThat(operator.post("plan", "{'key':'alice','tier':'pro'}").body()).contains("user:");
    assertThat(app.send("/api/x", App.basic("alice", "secret")).status()).isEqualTo(429);

    operator.post("plan", "{'key':'user:alice','tier':'pro'}");
    assertThat(app.send("/api/x", App.basic("alice", "secret")).limit()).isEqualTo(9);
  }

  @Test
  void everyKindOfKeyCanBeNamed() {
    app.send("/api/x", "X-Forwarded-For", "2001:db8::1");
    app.send("/pair?q=cats", "X-API-Key", "s3cret");
    app.limiter().tryAcquire("site", "anyone");
    app.bean(Mail.class).send("a@example.com");

    String used = "$.limits[0].used";
    assertThat(operator.<Integer>look("plan", "2001:db8::77", used)).isEqualTo(1);
    assertThat(operator.<Integer>look("plan", "IP:2001:db8::/64", used)).isEqualTo(1);
    assertThat(operator.<Integer>look("pair", "acme|cats", used)).isEqualTo(1);
    assertThat(operator.<Integer>look("site", "", used)).isEqualTo(1);
    assertThat(operator.<Integer>look("EndpointTest.Mail.send", "a@example.com", used))
        .isEqualTo(1);
    assertThat(operator.<String>look("plan", "203.0.113.9", "$.status")).isEqualTo("blocked");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          plan | {'tier':'pro'}                            | 400 | Give a key
          plan | {'key':'x','tier':'gold'}                 | 400 | [free, pro]
          plan | {'key':'x','limits':'5/fortnight'}        | 400 | 'fortnight' is not a period
          plan | {'key':'x','limits':''}                   | 400 | Give from 1
          plan | {'key':'x','limits':'5/s','tier':'pro'}   | 400 | not both
          plan | {'key':'x','limits':'5/s','ttl':60}       | 400 | ttl must be a time
          plan | {'key':'x','ttl':'1h'}                    | 400 | To set a ttl
          plan | {'key':'x','teir':'pro'}                  | 400 | no field 'teir'
          plan | {'key':'x','tier':'pro','expires':'1h'}   | 400 | no field 'expires'
          site | {'key':'x','limits':'blocked'}            | 400 | everyone together
          plan | {'key':'global','limits':'blocked'}       | 400 | each caller separately
          plan | {'key':'10.0.0.0/8','limits':'blocked'}   | 400 | ratelimit.blocked
          EndpointTest.Mail.send | {'key':'x','tier':'pro'} | 400 | value: in front
          plan | {'key':'x'}                               | 400 | no override
          plan | {'key':'ip:x','tier':'pro'}               | 400 | must be an address
          pair | {'key':'x','tier':'pro'}                  | 400 | Give each part
          plna | {'key':'x','tier':'pro'}                  | 404 | [plan, pair, site
          """)
  void aBadRequestIsToldTheCause(String policy, String body, int status, String cause) {
    App.Reply reply = operator.post(policy, body);

    assertThat(reply.status()).isEqualTo(status);
    assertThat(reply.body()).contains(cause);
    assertThat(operator.<List<String>>overview("$.overrides[*].key")).doesNotContain("caller:x");
  }

  @Test
  void aWriteIsLoggedOnOneLineWithItsAuthor(CapturedOutput output) {
    app.send("DELETE /actuator/ratelimit/plan?key=a%0Ab", App.basic("oncall", "secret"));

    assertThat(output).contains("Policy 'plan', key 'caller:a b': reset, by oncall.");
  }

  @Test
  void writesAreOffByDefault() {
    try (App plain =
        App.start("management.endpoints.web.exposure.include: ratelimit\n" + SETTINGS)) {
      Operator visitor = new Operator(plain);

      assertThat(visitor.reset("plan", "acme").status()).isEqualTo(405);
      assertThat(visitor.post("plan", "{'key':'acme','limits':'unlimited'}").status())
          .isEqualTo(405);
      assertThat(visitor.<String>look("plan", "acme", "$.tier")).isEqualTo("pro");
    }
  }

  @Test
  void aHundredThousandCallersAddNoMeterAndTheHeavyOneStandsOut() {
    try (App busy = App.start(Operator.WRITABLE + SETTINGS)) {
      MeterRegistry registry = busy.bean(MeterRegistry.class);
      Supplier<Long> meters =
          () ->
              registry.getMeters().stream()
                  .filter(meter -> meter.getId().getName().startsWith("ratelimit"))
                  .count();
      long before = meters.get();

      for (int i = 0; i < 100_000; i++) {
        busy.limiter().tryAcquire("plan", new Caller("caller-" + i, "tier-" + i));
        busy.limiter().tryAcquire("plan", "heavy");
      }

      assertThat(meters.get()).isEqualTo(before);
      assertThat(new Operator(busy).<Map<String, Object>>overview("$.top.busiest[0]"))
          .containsEntry("key", "caller:heavy")
          .hasEntrySatisfying("count", count -> assertThat((int) count).isBetween(80_000, 120_000));
    }
  }

  @Test
  void duringAnOutageOverridesHoldAndAChangeIsRefused() {
    try (RedisServer redis = RedisServer.process();
        App node = App.onRedis(redis.port(), "shop", Operator.WRITABLE + SETTINGS)) {
      Operator onCall = new Operator(node);
      onCall.post("plan", "{'key':'vip','limits':'7/day'}");

      redis.stop();

      assertThat(node.limiter().tryAcquire("plan", "vip").limit()).isEqualTo(7);
      assertThat(onCall.reset("plan", "vip").status()).isEqualTo(503);
      assertThat(onCall.<List<String>>overview("$.overrides[*].key")).containsExactly("caller:vip");
    }
  }
}
