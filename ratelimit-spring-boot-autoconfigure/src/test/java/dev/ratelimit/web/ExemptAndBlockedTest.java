package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@Stack.Both
class ExemptAndBlockedTest {
  private static final String XFF = "X-Forwarded-For";
  private static final String KEY = "X-API-Key";
  private static final String SETTINGS =
      """
      ratelimit:
        tiers: { anonymous: 1/day, free: 1/day }
        trusted-proxies: 127.0.0.1, 10.9.0.0/16
        api-keys: { big-corp.key: big-key, evil.key: evil-key, both.key: both-key }
        exempt: [ 10.0.0.0/8, "2001:db8::1", "::ffff:192.0.2.0/120", BigCorp, both, "user:alice", monitor ]
        blocked: [ 10.6.6.6, 203.0.113.0/24, "2001:db8:bad::/48", evil, both, "user:mallory", spammer ]
        policies:
          plan.paths: /api/**
          edge: { paths: /edge, key: ip, limits: 1/day }
          all: { paths: /all, key: global, limits: 1/day }
          tenant: { paths: /tenant, key: "header:X-Tenant", limits: 1/day }
      """;

  @RestController
  static class Annotated {
    @GetMapping("/own")
    @RateLimited("1/day")
    String own() {
      return "ok";
    }

    @GetMapping("/argument")
    @RateLimited(value = "1/day", key = "#id")
    String byArgument(@RequestParam String id) {
      return id;
    }

    @RateLimited(value = "1/day", key = "#caller")
    String forCaller(Caller caller) {
      return "ok";
    }
  }

  @AutoClose
  private static final App app = App.onRedis(SETTINGS, App.Anything.class, Annotated.class);

  static Stream<List<String>> exemptClients() {
    return Stream.of(
        List.of(XFF, "10.1.2.3"),
        List.of(XFF, "::ffff:10.1.2.3"),
        List.of(XFF, "192.0.2.9"),
        List.of(XFF, "2001:db8::1"),
        List.of(KEY, "big-key"),
        List.of(App.basic("alice", "secret")),
        List.of(App.basic("monitor", "secret")));
  }

  static Stream<List<String>> blockedClients() {
    return Stream.of(
        List.of(XFF, "10.6.6.6"),
        List.of(XFF, "10.1.2.3, 203.0.113.5"),
        List.of(XFF, "2001:db8:bad:1::1"),
        List.of(KEY, "evil-key"),
        List.of(KEY, "both-key"),
        List.of(KEY, "evil-key", XFF, "10.1.2.3"),
        List.of(KEY, "big-key", XFF, "203.0.113.5"),
        List.of(App.basic("mallory", "secret")),
        List.of(App.basic("spammer", "secret")),
        List.of(KEY, "big-key", "Authorization", App.basic("mallory", "secret")[1]));
  }

  @ParameterizedTest
  @MethodSource("exemptClients")
  void anExemptClientIsNotCountedAndGetsNoHeaders(List<String> headers) {
    long before = storeCalls();
    for (String path : List.of("/api", "/api", "/all", "/all", "/own", "/own", "/argument?id=a")) {
      App.Reply reply = app.send(path, headers.toArray(String[]::new));
      assertThat(reply.status()).as(path).isEqualTo(200);
      assertThat(reply.header("X-RateLimit-Limit")).as(path).isNull();
    }
    assertThat(storeCalls()).isEqualTo(before);
  }

  @ParameterizedTest
  @MethodSource("blockedClients")
  void aBlockedClientIsRefusedEverywhereButAtActuator(List<String> client) {
    String[] headers = client.toArray(String[]::new);
    long before = storeCalls();
    double refusals = blockedInMeters();
    for (String path : List.of("/api", "/own", "/no/policy")) {
      App.Reply reply = app.send(path, headers);
      assertThat(reply.status()).as(path).isEqualTo(403);
      assertThat(reply.header("Retry-After")).isNull();
      assertThat(reply.header("Content-Type")).isEqualTo("application/problem+json");
      assertThat(reply.body()).contains("\"violated-policies\":[\"blocked\"]");
    }
    assertThat(app.send("/actuator/health", headers).status()).isEqualTo(200);
    assertThat(storeCalls()).isEqualTo(before);
    assertThat(blockedInMeters()).isEqualTo(refusals + 3);
  }

  @Test
  void aBlockedAddressIsRefusedBeforeSecurity() {
    assertThat(app.send("POST /login?username=a&password=wrong", XFF, "203.0.113.5").status())
        .isEqualTo(403);
  }

  @Test
  void anAddressPolicySparesAnExemptAddressButNotAnExemptId() {
    assertThat(app.statuses(2, "/edge", XFF, "10.1.2.3")).containsExactly(200, 200);
    assertThat(app.statuses(2, "/edge", KEY, "big-key")).containsExactly(200, 429);
  }

  @Test
  void nothingThatAClientInventsBuysAnExemption() {
    for (String forwarded : List.of("10.1.2.3, 198.51.100.7", "2001:db8::2", "unknown, 10.9.0.1")) {
      assertThat(app.statuses(2, "/api", XFF, forwarded)).as(forwarded).containsExactly(200, 429);
    }
    for (String user : List.of("big-corp", "BigCorp", "10.1.2.3", "Alice")) {
      assertThat(app.statuses(2, "/api", App.basic(user, "secret")))
          .as(user)
          .containsExactly(200, 429);
    }
    assertThat(app.statuses(2, "/api", KEY, "monitor")).containsExactly(200, 429);
    assertThat(app.statuses(2, "/tenant", "X-Tenant", "monitor")).containsExactly(200, 429);
    assertThat(app.statuses(2, "/argument?id=monitor")).containsExactly(200, 429);
  }

  @Test
  void theIdsApplyToCallersThatCodeNames() {
    long before = storeCalls();
    Caller exempt = new Caller("monitor", null);
    Caller blocked = new Caller("spammer", null);
    assertThat(app.limiter().tryAcquire("all", exempt, 5)).isEqualTo(Decision.uncounted("all"));
    try (Permit permit = app.limiter().acquire("plan", exempt, 5, Duration.ofSeconds(1))) {
      permit.settle(9);
      assertThat(permit.decision().allowed()).isTrue();
    }
    assertThat(
            List.of(
                app.limiter().peek("plan", blocked),
                app.limiter().tryAcquire("plan", blocked, 1, Duration.ofDays(1))))
        .extracting(Decision::outcome)
        .containsOnly(Decision.Outcome.BLOCKED);
    Annotated bean = app.bean(Annotated.class);
    assertThat(List.of(bean.forCaller(exempt), bean.forCaller(exempt))).containsOnly("ok");
    assertThatThrownBy(() -> bean.forCaller(blocked)).hasMessageContaining("BLOCKED");
    assertThat(storeCalls()).isEqualTo(before);
    assertThat(app.limiter().tryAcquire("plan", "alice").limit()).isEqualTo(1);
  }

  static class Keys implements ApiKeyResolver {
    @Override
    public Optional<Caller> resolve(String key) {
      return Optional.of(new Caller("monitor", null));
    }
  }

  @Test
  void besideAResolverAPlainIdNamesNoUser() {
    try (App other = App.start(SETTINGS, App.Anything.class, Keys.class)) {
      assertThat(other.statuses(2, "/api", KEY, "any")).containsExactly(200, 200);
      assertThat(other.statuses(2, "/api", App.basic("monitor", "secret")))
          .containsExactly(200, 429);
      assertThat(other.statuses(2, "/api", App.basic("alice", "secret"))).containsExactly(200, 200);
    }
  }

  @Test
  void longListsBlockWithNoPolicyAtAll() {
    String entries =
        IntStream.range(0, 10_000)
            .mapToObj(i -> "10.%d.%d.0/25, id-%d".formatted(i / 256, i % 256, i))
            .collect(Collectors.joining(", "));
    try (App other =
        App.start(
            "ratelimit.trusted-proxies: 127.0.0.1\nratelimit.blocked: " + entries,
            App.Anything.class)) {
      assertThat(other.send("/", XFF, "10.39.15.127").status()).isEqualTo(403);
      assertThat(other.send("/", XFF, "10.39.15.128").status()).isEqualTo(200);
      assertThat(other.send("/", App.basic("id-9999", "secret")).status()).isEqualTo(403);
    }
  }

  @Test
  void withoutATrustedProxyTheHeaderNeitherExemptsNorUnblocks() {
    try (App other =
        App.start(
            """
        server.forward-headers-strategy: native
        ratelimit: { tiers.free: 1/day, exempt: 192.0.2.1, blocked: 127.0.0.1 }
        """,
            App.Anything.class)) {
      assertThat(other.send("/", XFF, "192.0.2.1").status()).isEqualTo(403);
    }
  }

  private static long storeCalls() {
    return app.bean(MeterRegistry.class).get("ratelimit.store.latency").timer().count();
  }

  private static double blockedInMeters() {
    return app
        .bean(MeterRegistry.class)
        .find("ratelimit.decisions")
        .tags("policy", "blocked", "outcome", "rejected", "source", "local")
        .counters()
        .stream()
        .mapToDouble(counter -> counter.count())
        .sum();
  }
}
