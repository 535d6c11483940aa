package dev.ratelimit.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.ApiKeyResolver;
import dev.ratelimit.Caller;
import dev.ratelimit.CallerResolver;
import dev.ratelimit.ClientRequest;
import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Stack;
import java.io.IOException;
import java.net.Socket;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Who is counted, over real HTTP and real Spring Security. */
@Stack.Both
class IdentityTest {

  private static final String SETTINGS =
      """
      ratelimit:
        tiers: { anonymous: 3/day, free: 5/day, Pro: 50/day }
        api-keys:
          acme: { key: acme-key, tier: PRO }
          hashed: { sha256: 2BB80D537B1DA3E38BD30361AA855686BDE0EACD7162FEF6A25FE97BF527A25B }
        policies:
          plan.paths: /api/**
          login: { paths: POST /login, key: ip, limits: 2/day }
          tenant: { paths: "/t/{tenant}/**", key: "path:tenant", limits: 2/day }
          mixed: { paths: /mixed, key: [ "header:X-A", "param:b" ], limits: 1/day }
          all: { paths: /all, key: global, limits: 2/day }
          each: { paths: /each/**, key: "caller, route", limits: 1/day }
      """;

  @RestController
  static class Resolvers implements CallerResolver, ApiKeyResolver, JwtDecoder {
    final Queue<String> lookups = new ConcurrentLinkedQueue<>();

    @Override
    public Optional<Caller> resolve(ClientRequest request) {
      return Optional.ofNullable(request.header("X-Verified"))
          .or(() -> Optional.ofNullable(request.parameter("verified")))
          .map(id -> new Caller(id, "gold"));
    }

    @Override
    public Optional<Caller> resolve(String apiKey) {
      lookups.add(apiKey);
      if (apiKey.equals("db-broken")) {
        throw new IllegalStateException("no row for " + apiKey);
      }
      return apiKey.equals("db-key") ? Optional.of(new Caller("globex", "pro")) : Optional.empty();
    }

    @Override
    public Jwt decode(String token) {
      return Jwt.withTokenValue(token)
          .header("alg", "none")
          .subject("jwt-" + token)
          .claim("tier", token)
          .build();
    }

    @GetMapping("/each/items/{id}")
    String item(@PathVariable String id) {
      return id;
    }
  }

  @AutoClose
  private static final App app =
      App.start(SETTINGS, App.FrozenTime.class, App.Anything.class, Resolvers.class);

  @BeforeEach
  void refill() {
    app.bean(FakeClock.class).advance(Duration.ofDays(2));
  }

  @Test
  void aResolverSeesTheFieldsOfAForm() {
    app.send("POST /api/x verified=by-form", "Content-Type", "application/x-www-form-urlencoded");

    assertThat(app.limiter().peek("plan", "by-form").remaining()).isEqualTo(4);
  }

  @Test
  void eachWayOfNamingACallerGivesItsTier() {
    assertThat(app.send("/api").limit()).isEqualTo(3);
    assertThat(app.send("/api", "X-API-Key", "acme-key").limit()).isEqualTo(50);
    assertThat(app.send("/api", "X-API-Key", "secret").limit()).isEqualTo(5);
    assertThat(app.send("/api", App.basic("user", "secret")).limit()).isEqualTo(5);
    assertThat(app.send("/api", App.basic("pro-user", "secret")).limit()).isEqualTo(50);
    assertThat(app.send("/api", "Authorization", "Bearer PRO").limit()).isEqualTo(50);
    assertThat(app.send("/api", "Authorization", "Bearer unheard-of").limit()).isEqualTo(5);
    assertThat(app.send("/api", "X-Verified", "x", "X-API-Key", "acme-key").limit()).isEqualTo(5);
  }

  @Test
  void unknownKeysShareTheAnonymousAllowance() {
    assertThat(
            IntStream.range(0, 10).map(i -> app.send("/api", "X-API-Key", "made-up-" + i).status()))
        .filteredOn(status -> status == 200)
        .hasSize(3);
  }

  @Test
  void theResolversAnswersAreCached() {
    assertThat(Concurrently.run(20, 20, i -> app.send("/api", "X-API-Key", "db-key").limit()))
        .containsOnly(50L);
    app.statuses(2, "/api", "X-API-Key", "db-unknown");
    assertThat(app.bean(Resolvers.class).lookups).containsOnlyOnce("db-key", "db-unknown");
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aResolverThatThrowsLeavesTheCallerAnonymousAndTheKeyUnlogged(CapturedOutput log) {
    assertThat(app.send("/api", "X-API-Key", "db-broken").limit()).isEqualTo(3);
    assertThat(log.getAll()).contains("ApiKeyResolver threw").doesNotContain("db-broken");
  }

  @Test
  void usersDoNotShareWithKeysAddressesOrEachOther() {
    app.statuses(3, "/api");
    app.statuses(3, "/api", "X-API-Key", "acme-key");
    for (String user : List.of("acme", "127.0.0.1", "other")) {
      assertThat(app.send("/api", App.basic(user, "secret")).remaining()).isEqualTo(4);
    }
  }

  @Test
  void codeSharesACountWithTheKeyOfTheSameId() {
    app.limiter().tryAcquire("plan", new Caller("acme", "pro"), 10);
    assertThat(app.send("/api", "X-API-Key", "acme-key").remaining()).isEqualTo(39);
  }

  @Test
  void failedLoginsAreLimitedByAddress() {
    assertThat(
            app.statuses(
                3,
                "POST /login username=user&password=wrong",
                "Content-Type",
                "application/x-www-form-urlencoded"))
        .containsExactly(302, 302, 429);
  }

  @Test
  void aPathVariableIsCountedInAnySpelling() {
    assertThat(
            Stream.of("/t/a/x", "/t/%61/y", "/t/a;v=1/z", "/t/b/x")
                .map(path -> app.send(path).status()))
        .containsExactly(200, 200, 429, 200);
  }

  @Test
  void partsCombineAndAMissingOneIsTheAddress() {
    assertThat(app.statuses(2, "/mixed?b=c", "X-A", "ab")).containsExactly(200, 429);
    assertThat(app.statuses(1, "/mixed?b=bc", "X-A", "a")).containsExactly(200);
    assertThat(app.statuses(2, "/mixed")).containsExactly(200, 429);
    assertThat(app.statuses(1, "/mixed?b=127.0.0.1", "X-A", "127.0.0.1")).containsExactly(200);
  }

  @Test
  void aGlobalKeyIsSharedByEveryoneAndByCode() {
    app.send("/all", "X-API-Key", "acme-key");
    app.limiter().tryAcquire("all", "anyone");
    assertThat(app.send("/all").status()).isEqualTo(429);
  }

  @Test
  void aRouteIsAHandlerNotAPath() {
    assertThat(
            Stream.of("/each/items/1", "/each/items/2", "/each/other")
                .map(path -> app.send(path).status()))
        .containsExactly(200, 429, 200);
  }

  static class LimitedLookup implements ApiKeyResolver {
    @Override
    @RateLimited("1000/min")
    public Optional<Caller> resolve(String apiKey) {
      return Optional.of(new Caller("globex", "pro"));
    }
  }

  @Test
  void aResolverMayCallAnAnnotatedBean() {
    try (App limited = App.start(SETTINGS, App.Anything.class, LimitedLookup.class)) {
      assertThat(limited.send("/api", "X-API-Key", "any").limit()).isEqualTo(50);
    }
  }

  @Test
  void aKeyOfAnyLengthOrScriptIsCountedByItself() throws IOException {
    String prefix = "k".repeat(8_192);
    try (App other =
        App.onRedis(
            """
       server.max-http-request-header-size: 16KB
       server.netty.max-initial-line-length: 16KB
       ratelimit:
         tiers: { anonymous: 3/day, free: 5/day }
         api-keys.cyrillic.key: ключ
         policies.value: { paths: /value, key: "param:k", limits: 1/day }
       """,
            App.Anything.class)) {
      for (String key : List.of(prefix + "a", prefix + "b", "ключ", "клюв", "鍵", "🔑")) {
        assertThat(
                other
                    .send(
                        "/value?k=" + URLEncoder.encode(key, UTF_8),
                        App.basic("u" + key.hashCode(), "secret"))
                    .status())
            .isEqualTo(200);
        assertThat(other.send("/value?k=" + URLEncoder.encode(key, UTF_8)).status()).isEqualTo(429);
      }
      // The JDK's client sends only ASCII in a header.
      try (Socket socket = new Socket(other.uri("/").getHost(), other.uri("/").getPort())) {
        socket.getOutputStream().write("GET / HTTP/1.0\r\nX-API-Key: ключ\r\n\r\n".getBytes(UTF_8));
        assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
            .contains("X-RateLimit-Limit: 5");
      }
    }
  }

  @Test
  void authorizationCanCarryTheKey() {
    try (App bearer =
        App.start(SETTINGS + "ratelimit.api-key-header: Authorization", App.Anything.class)) {
      assertThat(bearer.send("/api", "Authorization", "bearer acme-key").limit()).isEqualTo(50);
      assertThat(bearer.send("/api", "Authorization", "acme-key").limit()).isEqualTo(3);
    }
  }
}
