package dev.ratelimit.server.http;

import static dev.ratelimit.server.Http.header;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.server.TestServer;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForwardAuthTest {

  private static TestServer server;

  @BeforeAll
  static void start() {
    server =
        TestServer.start("ratelimit.trusted-proxies=10.0.0.0/24", "ratelimit.server.max-wait=50ms");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void theConnectionClosesAfterWhatLooksLikeAnOldWebSocketHandshake() {
    HttpResponse<String> answer =
        ask("GET /", "192.0.2.20", "Sec-WebSocket-Key1", "1", "Sec-WebSocket-Key2", "2");
    assertThat(answer.statusCode()).isEqualTo(200);
    assertThat(header(answer, "Connection")).isEqualTo("close");
    assertThat(ask("GET /", "192.0.2.20").statusCode()).isEqualTo(200);
  }

  @Test
  void aSubPathAndItsMethodWinOverTheClientsHeaders() {
    String[] headers = {
      "X-Forwarded-Method", "GET", "X-Forwarded-Uri", "/", "X-Forwarded-For", "192.0.2.21"
    };
    assertThat(server.http().post("/forward-auth/login", "", headers).statusCode()).isEqualTo(200);
    assertThat(server.http().post("/forward-auth/login", "", headers).statusCode()).isEqualTo(429);
  }

  @Test
  void differentValuesForAKeyAreABadRequest() {
    assertThat(ask("GET /reset?email=zz&%65mail=b", "192.0.2.22").statusCode()).isEqualTo(400);
    assertThat(ask("GET /tenant", "192.0.2.22", "X-Tenant", "zz", "X-Tenant", "b").statusCode())
        .isEqualTo(400);
  }

  @Test
  void equalValuesAndThoseOfNoKeyMayRepeat() {
    assertThat(ask("GET /reset?email=c&email=c&x=1&x=2", "192.0.2.23").statusCode()).isEqualTo(200);
    assertThat(ask("GET /tenant", "192.0.2.23", "X-Tenant", "c", "X-Tenant", "c").statusCode())
        .isEqualTo(200);
    assertThat(
            ask("GET /api/a?email=a&email=b", "192.0.2.23", "X-Tenant", "a", "X-Tenant", "b")
                .statusCode())
        .isEqualTo(200);
  }

  @Test
  void aClientPassesUntilItsAllowanceIsUsedAndThenGetsTheUsualRefusal() {
    HttpResponse<String> first = ask("GET /api/a", "192.0.2.1");
    assertThat(first.statusCode()).isEqualTo(200);
    assertThat(header(first, "X-RateLimit-Remaining")).isEqualTo("1");
    assertThat(ask("GET /api/b?q=1", "192.0.2.1").statusCode()).isEqualTo(200);

    HttpResponse<String> refusal = ask("GET /api/c", "192.0.2.1");
    assertThat(refusal.statusCode()).isEqualTo(429);
    assertThat(Long.parseLong(header(refusal, "Retry-After"))).isPositive();
    assertThat(header(refusal, "Cache-Control")).isEqualTo("no-store");
    assertThat(header(refusal, "Content-Type")).isEqualTo("application/problem+json");
    assertThat(refusal.body()).contains("\"violated-policies\":[\"plan\"]");
  }

  @Test
  void anApiKeyGivesItsTierAndTheOriginalMethodGivesTheCost() {
    HttpResponse<String> answer = ask("POST /api/search", "192.0.2.2", "X-API-Key", "acme-key");
    assertThat(header(answer, "X-RateLimit-Limit")).isEqualTo("10");
    assertThat(header(answer, "X-RateLimit-Remaining")).isEqualTo("6");
  }

  @Test
  void aPathWithoutAPolicyPassesWithoutHeaders() {
    HttpResponse<String> answer = ask("GET /index.html", "192.0.2.3");
    assertThat(answer.statusCode()).isEqualTo(200);
    assertThat(header(answer, "X-RateLimit-Limit")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "1,/x/../login",
    "2,//login",
    "3,/%6cogin",
    "4,/LOGIN/",
    "5,/login;a=b",
    "6,/login?%zz",
    "7,/login#top",
    "8,http://example.com/login",
    "9,/%/../login",
    "10,/x;%2f..%2flogin",
    "11,/x\\..\\login",
    "12,/x%5c..%5clogin"
  })
  void everySpellingOfAPathIsCounted(int host, String target) {
    assertThat(ask("POST " + target, "198.51.100." + host).statusCode()).isEqualTo(200);
    assertThat(ask("POST /login", "198.51.100." + host).statusCode()).isEqualTo(429);
  }

  @Test
  void aPathInRawUtf8IsCountedLikeItsEncodedForm() throws IOException {
    assertThat(
            server
                .http()
                .raw(
                    "GET /forward-auth HTTP/1.1\nX-Forwarded-Uri: /café\nX-Forwarded-For: 192.0.2.4"))
        .isEqualTo(200);
    assertThat(ask("GET /caf%C3%A9", "192.0.2.4").statusCode()).isEqualTo(429);
  }

  @Test
  void entriesBeforeTheProxysOwnPeerCountOnlyThroughTrustedProxies() {
    assertThat(ask("POST /login", "192.0.2.200, 192.0.2.5").statusCode()).isEqualTo(200);
    assertThat(ask("POST /login", "203.0.113.1, 192.0.2.5").statusCode()).isEqualTo(429);
    assertThat(ask("POST /login", "203.0.113.2, 192.0.2.5, 10.0.0.7").statusCode()).isEqualTo(429);
  }

  @Test
  void exemptAndBlockedAddressesApply() {
    assertThat(header(ask("GET /api/a", "192.0.2.200"), "X-RateLimit-Limit")).isEmpty();
    assertThat(ask("GET /api/a", "192.0.2.66").statusCode()).isEqualTo(403);
  }

  @Test
  void aParameterComesFromTheOriginalQuery() {
    assertThat(ask("GET /reset?x&email=a%40example.com", "192.0.2.6").statusCode()).isEqualTo(200);
    assertThat(ask("GET /reset?email=a@example.com&%=%", "192.0.2.7").statusCode()).isEqualTo(429);
  }

  @Test
  void withoutHeadersTheRequestLineIsTheOriginalAsEnvoySendsIt() {
    assertThat(
            server
                .http()
                .post("/forward-auth/login", "", "X-Forwarded-For", "192.0.2.8")
                .statusCode())
        .isEqualTo(200);
    assertThat(
            server
                .http()
                .post("/forward-auth/login", "", "X-Forwarded-For", "192.0.2.8")
                .statusCode())
        .isEqualTo(429);
  }

  @Test
  void aQuestionWithoutAnyPathIsABadRequest() {
    for (String path : List.of("/forward-auth", "/auth-request")) {
      HttpResponse<String> answer = server.http().get(path);
      assertThat(answer.statusCode()).isEqualTo(400);
      assertThat(answer.body()).contains("X-Forwarded-Uri");
    }
  }

  @Test
  void aSlotThatIsFurtherOffThanMaxWaitIsRefused() {
    assertThat(ask("GET /paced", "192.0.2.9").statusCode()).isEqualTo(200);
    assertThat(ask("GET /paced", "192.0.2.9").statusCode()).isEqualTo(429);
  }

  @Test
  void nginxGets403WithTheRealStatusInAHeader() {
    String[] headers = {
      "X-Forwarded-Method", "POST", "X-Forwarded-Uri", "/login", "X-Forwarded-For", "192.0.2.10"
    };
    assertThat(server.http().get("/auth-request", headers).statusCode()).isEqualTo(200);
    HttpResponse<String> refusal = server.http().get("/auth-request", headers);
    assertThat(refusal.statusCode()).isEqualTo(403);
    assertThat(header(refusal, "X-RateLimit-Status")).isEqualTo("429");
    assertThat(header(refusal, "Retry-After")).isNotEmpty();
  }

  @Test
  void theOriginalRequestsActuatorPathIsLimitedLikeAnyOther() {
    try (TestServer everywhere =
        TestServer.withoutLimits(
            "ratelimit.store=memory", "ratelimit.tiers.free=1/d", "management.server.port=0")) {
      assertThat(everywhere.http().get("/forward-auth/actuator/health").statusCode())
          .isEqualTo(200);
      assertThat(everywhere.http().get("/forward-auth/actuator/health").statusCode())
          .isEqualTo(429);
      assertThat(everywhere.http().get("/health").statusCode()).isEqualTo(200);
      assertThat(everywhere.management().get("/actuator/health").statusCode()).isEqualTo(200);
    }
  }

  private static HttpResponse<String> ask(String requestLine, String forwardedFor, String... more) {
    String[] words = requestLine.split(" ", 2);
    return server
        .http()
        .get(
            "/forward-auth",
            Stream.concat(
                    Stream.of(
                        "X-Forwarded-Method",
                        words[0],
                        "X-Forwarded-Uri",
                        words[1],
                        "X-Forwarded-For",
                        forwardedFor),
                    Stream.of(more))
                .toArray(String[]::new));
  }
}
