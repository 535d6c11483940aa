package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.test.AutoConfigureRateLimiter;
import dev.ratelimit.test.RateLimitClock;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;

@SpringBootTest(
    webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
    properties = "server.address=127.0.0.1")
@AutoConfigureRateLimiter
class SampleApplicationTest {

  private final HttpClient http = HttpClient.newHttpClient();

  @LocalServerPort private int port;
  @Autowired private RateLimitClock clock;

  @Test
  void eachKeyGetsItsPlan() {
    assertThat(
            Stream.of("free-demo-key", "pro-demo-key", "made-up")
                .map(
                    key ->
                        send("GET", "/api/invoices", key)
                            .headers()
                            .firstValue("X-RateLimit-Limit")
                            .orElseThrow()))
        .containsExactly("100", "2000", "20");
  }

  @Test
  void theThirdFreeReportWaitsHalfAMinute() {
    assertThat(statuses(3, "GET", "/api/reports/revenue")).containsExactly(200, 200, 429);
    clock.advance(Duration.ofSeconds(30));
    assertThat(statuses(2, "GET", "/api/reports/revenue")).containsExactly(200, 429);
  }

  @Test
  void theSixthLoginIsRefused() {
    assertThat(statuses(6, "POST", "/login?email=demo@example.com&password=guess"))
        .containsExactly(401, 401, 401, 401, 401, 429);
    clock.advance(Duration.ofMinutes(15));
    assertThat(statuses(1, "POST", "/login?email=demo@example.com&password=guess"))
        .containsOnly(401);
  }

  @Test
  void anAddressGetsTenWrongPasswordsOverAllAccounts() {
    assertThat(
            IntStream.range(0, 11)
                .mapToObj(i -> statuses(1, "POST", "/login?password=guess&email=user" + i).get(0)))
        .containsOnlyOnce(429)
        .endsWith(401, 429);
  }

  @Test
  void eachMemberHasALimitInsideTheOrganisations() {
    assertThat(profiles(4, "demo@example.com")).containsExactly(200, 200, 200, 429);
    assertThat(profiles(3, "colleague@example.com")).containsExactly(200, 200, 429);
    assertThat(profiles(1, "rival@example.com")).containsExactly(200);
    assertThat(statuses(1, "GET", "/team/profile")).containsExactly(401);
  }

  @Test
  void aMailboxGetsThreeResets() {
    assertThat(statuses(3, "POST", "/password-reset?email=a@example.com")).containsOnly(202);
    assertThat(statuses(1, "POST", "/password-reset?email=A@example.com")).containsOnly(429);
  }

  @Test
  void aContractFromTheDatabaseHasOverageAndABillingDate() {
    IntStream.range(0, 5).forEach(i -> send("GET", "/api/invoices", "cycles-demo-key"));

    assertThat(send("GET", "/rate-limit", "cycles-demo-key").body())
        .contains("\"used\":5,\"remaining\":0,\"overage\":2", "-17T00:00:00Z");
  }

  @Test
  void anUpgradeAppliesAtOnce() {
    assertThat(
            send("GET", "/api/invoices", "bakery-demo-key")
                .headers()
                .firstValue("X-RateLimit-Limit"))
        .hasValue("100");
    assertThat(send("POST", "/upgrade", "bakery-demo-key").body()).contains("1000000/month soft");
    assertThat(
            send("GET", "/api/invoices", "bakery-demo-key")
                .headers()
                .firstValue("X-RateLimit-Limit"))
        .hasValue("2000");
  }

  @Test
  void aCompletionReservesItsEstimateAndPaysForWhatItSent() {
    assertThat(statuses(1, "POST", "/api/completions?prompt=a&maxTokens=201")).containsOnly(429);
    assertThat(send("POST", "/api/completions?prompt=a+b+c", "free-demo-key").body())
        .isEqualTo("c\nb\na\n");

    assertThat(send("GET", "/rate-limit", "free-demo-key").body())
        .contains(
            "\"100/min\",\"allowance\":100,\"used\":1,",
            "\"1000/month\",\"allowance\":1000,\"used\":3,");
  }

  @Test
  void itIsHealthyWithoutRedis() {
    assertThat(statuses(1, "GET", "/actuator/health")).containsOnly(200);
  }

  private List<Integer> profiles(int times, String email) {
    String token = send("POST", "/login?password=demo&email=" + email, "").body();
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/team/profile"))
            .header("Authorization", "Bearer " + token)
            .build();
    return Stream.generate(
            () ->
                http.sendAsync(request, HttpResponse.BodyHandlers.discarding()).join().statusCode())
        .limit(times)
        .toList();
  }

  private List<Integer> statuses(int times, String method, String path) {
    return Stream.generate(() -> send(method, path, "free-demo-key").statusCode())
        .limit(times)
        .toList();
  }

  private HttpResponse<String> send(String method, String path, String key) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .method(method, HttpRequest.BodyPublishers.noBody())
            .header("X-API-Key", key)
            // Makes each refusal look for CORS settings.
            .header("Origin", "https://app.example")
            .build();
    return http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
  }
}
