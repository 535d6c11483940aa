package dev.ratelimit.server.system;

import static dev.ratelimit.server.Http.header;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.server.Http;
import dev.ratelimit.server.TestServer;
import dev.ratelimit.testing.RedisServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What each recipe does on its real proxy. Only the recipe's port numbers are changed. */
abstract class RecipeContract {

  @TempDir Path folder;

  private final int serverPort = Program.freePort();
  private final int proxyPort = Program.freePort();
  final Http client = Http.at(proxyPort);
  private final AtomicInteger served = new AtomicInteger();

  private HttpServer application;
  private Program proxy;

  abstract String recipe();

  abstract Program startProxy(Path recipe) throws IOException;

  @BeforeEach
  void start() throws IOException {
    application = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    application.createContext(
        "/",
        exchange -> {
          served.incrementAndGet();
          byte[] echo =
              (exchange.getRequestMethod()
                      + " "
                      + exchange.getRequestURI()
                      + " "
                      + new String(exchange.getRequestBody().readAllBytes(), UTF_8))
                  .getBytes(UTF_8);
          Headers seen = exchange.getRequestHeaders();
          exchange
              .getResponseHeaders()
              .set("X-Seen", seen.getFirst("Host") + " " + seen.getFirst("X-Forwarded-For"));
          exchange.sendResponseHeaders(
              exchange.getRequestURI().getPath().endsWith("/private") ? 403 : 200, echo.length);
          exchange.getResponseBody().write(echo);
          exchange.close();
        });
    application.start();
    Map<String, Integer> ports =
        Map.of(
            ":8000", proxyPort, ":8080", serverPort, ":3000", application.getAddress().getPort());
    String text =
        Pattern.compile(":(8000|8080|3000)\\b")
            .matcher(Files.readString(Path.of("recipes", recipe())))
            .replaceAll(port -> ":" + ports.get(port.group()));
    proxy = startProxy(Files.writeString(folder.resolve(recipe()), text)).awaitPort(proxyPort);
  }

  @AfterEach
  void stop() {
    application.stop(0);
    if (proxy != null) {
      proxy.close();
    }
  }

  @Test
  void aWrongTokenStopsAllTraffic() {
    try (TestServer unused = server("ratelimit.server.token=unknown-to-the-proxy")) {
      assertThat(client.get("/index.html").statusCode()).isEqualTo(401);
      assertThat(served).hasValue(0);
    }
  }

  @Test
  void theHeadersOfAnOldWebSocketHandshakeDoNotBreakTheNextRequest() throws IOException {
    try (TestServer unused = server()) {
      assertThat(client.raw("GET /api/a HTTP/1.1\nSec-WebSocket-Key1: 1\nSec-WebSocket-Key2: 2"))
          .isEqualTo(200);
      assertThat(header(client.get("/api/a"), "X-RateLimit-Remaining")).isEqualTo("0");
    }
  }

  @Test
  void differentValuesForAKeyGet400() {
    try (TestServer unused = server()) {
      assertThat(client.get("/reset?email=zz&email=a").statusCode()).isEqualTo(400);
      assertThat(client.get("/tenant", "X-Tenant", "zz", "X-Tenant", "a").statusCode())
          .isEqualTo(400);
      assertThat(served).hasValue(0);
    }
  }

  @Test
  void theApplicationSeesTheClientsHostAndAddress() {
    try (TestServer unused = server()) {
      assertThat(header(client.get("/api/a"), "X-Seen"))
          .isEqualTo("127.0.0.1:" + proxyPort + " 127.0.0.1");
    }
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aForgedAddressLogsNoWarningAboutProxies(CapturedOutput output) {
    try (TestServer unused = server()) {
      assertThat(client.get("/api/a", "X-Forwarded-For", "192.0.2.9").statusCode()).isEqualTo(200);
      assertThat(output).doesNotContain("share one allowance");
    }
  }

  @Test
  void requestsPassUnchangedWithOurHeadersUntilOneGets429() {
    try (TestServer unused = server("ratelimit.headers=x-ratelimit, ietf")) {
      HttpResponse<String> passed = client.post("/api/a?q=1", "body");
      assertThat(passed.body()).isEqualTo("POST /api/a?q=1 body");
      assertThat(header(passed, "X-RateLimit-Remaining")).isEqualTo("1");
      assertThat(header(passed, "RateLimit")).startsWith("\"plan\";r=1");
      assertThat(client.get("/index.html").headers().map())
          .doesNotContainKeys("x-ratelimit-limit", "retry-after");

      HttpResponse<String> forbidden = client.get("/api/private");
      assertThat(forbidden.statusCode()).isEqualTo(403);
      assertThat(forbidden.body()).startsWith("GET /api/private");

      HttpResponse<String> refused = client.post("/api/a.html", "body");
      assertThat(refused.statusCode()).isEqualTo(429);
      assertThat(Long.parseLong(header(refused, "Retry-After"))).isPositive();
      assertThat(header(refused, "X-RateLimit-Limit")).isEqualTo("2");
      assertThat(header(refused, "X-RateLimit-Remaining")).isEqualTo("0");
      assertThat(header(refused, "Cache-Control")).isEqualTo("no-store");
      assertThat(header(refused, "Content-Type")).isEqualTo("application/problem+json");
      assertThat(served).hasValue(3);

      assertThat(
              header(
                  client.post("/api/search", "", "X-API-Key", "acme-key"), "X-RateLimit-Remaining"))
          .isEqualTo("6");
    }
  }

  @Test
  void nothingThatAClientSendsGetsItPastTheLimit() throws IOException {
    try (TestServer unused = server()) {
      assertThat(client.post("/login", "").statusCode()).isEqualTo(200);
      for (String header :
          List.of(
              "X-Forwarded-For: 192.0.2.200",
              "X-Forwarded-Uri: /index.html",
              "X-Forwarded-Method: GET",
              "X-Real-IP: 192.0.2.200",
              "Forwarded: for=192.0.2.200",
              "X-RateLimit-Status: 200",
              "Connection: X-Forwarded-For, X-Forwarded-Uri, X-Forwarded-Method",
              "Connection: Upgrade\nUpgrade: websocket",
              "Cookie: " + "a".repeat(7_000) + "\nX-More: " + "a".repeat(7_000))) {
        assertThat(client.raw("POST /login HTTP/1.1\n" + header)).as(header).isEqualTo(429);
      }
      for (String target :
          List.of("/x/../login", "//login", "/%6cogin", "/login?a|b%", "http://localhost/login")) {
        assertThat(client.raw("POST " + target + " HTTP/1.1")).as(target).isEqualTo(429);
      }
      assertThat(client.raw("POST /login HTTP/1.1\nCookie: " + "a".repeat(40_000))).isIn(400, 431);
      assertThat(served).hasValue(1);
    }
  }

  @Test
  void aBlockedCallerGets403() {
    try (TestServer unused = server("ratelimit.blocked=acme")) {
      assertThat(client.get("/api/a", "X-API-Key", "acme-key").statusCode()).isEqualTo(403);
      assertThat(served).hasValue(0);
    }
  }

  @Test
  void trafficFlowsWhileTheServerIsDown() {
    HttpResponse<String> passed = client.post("/api/a?q=1", "body");
    assertThat(passed.statusCode()).isEqualTo(200);
    assertThat(passed.body()).isEqualTo("POST /api/a?q=1 body");
    assertThat(client.get("/api/private").statusCode()).isEqualTo(403);
  }

  @Test
  void trafficFlowsWhileTheServerDoesNotAnswer() throws IOException {
    try (ServerSocket unused = new ServerSocket(serverPort, 0, InetAddress.getLoopbackAddress())) {
      assertThat(client.post("/api/a", "body").body()).isEqualTo("POST /api/a body");
    }
  }

  @Test
  void whileRedisIsDownEachPolicyFollowsItsOnStoreFailure() {
    try (RedisServer redis = new RedisServer().start();
        TestServer server =
            TestServer.on(redis, "server.port=" + serverPort, "ratelimit.redis.timeout=250ms")) {
      server.http().get("/forward-auth/payments");
      redis.stop();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> client.get("/payments").statusCode() == 503);
      assertThat(IntStream.range(0, 3).map(i -> client.get("/api/a").statusCode()))
          .containsExactly(200, 200, 429);
    }
  }

  @Test
  void anApplicationThatIsDownGives502() {
    try (TestServer unused = server()) {
      application.stop(0);
      assertThat(client.get("/api/a").statusCode()).isEqualTo(502);
    }
  }

  /** The first question is slow, and on a busy machine could outlast the proxy's timeout. */
  TestServer server(String... settings) {
    TestServer server =
        TestServer.start(
            Stream.concat(Stream.of("server.port=" + serverPort), Stream.of(settings))
                .toArray(String[]::new));
    server.http().get("/forward-auth/api/a", "X-Forwarded-For", "192.0.2.1");
    return server;
  }
}
