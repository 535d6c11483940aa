package dev.ratelimit.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.testing.RedisServer;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** What holds over HTTP and real Redis, on every web server and Redis client. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class StackContract {

  private final List<String> launch;
  private final String[] logLines;
  private RedisServer redis;
  private Node node;

  /** Takes the JVM's arguments, and what the log says if they have had their effect. */
  StackContract(List<String> launch, String... logLines) {
    this.launch = launch;
    this.logLines = logLines;
  }

  @BeforeAll
  void start() throws IOException {
    redis = new RedisServer().start();
    node = new Node(launch, redis);
    assertThat(node.log()).contains(logLines);
  }

  @AfterAll
  void stop() {
    redis.close();
    if (node != null) {
      node.close();
    }
  }

  @Test
  void theFilterCountsInRedisAndActuatorShowsIt() {
    List<HttpResponse<String>> replies =
        Stream.generate(() -> node.get("/invoices", "X-API-Key", "acme-key")).limit(6).toList();
    assertThat(replies)
        .extracting(HttpResponse::statusCode)
        .containsExactly(200, 200, 200, 200, 200, 429);
    assertThat(replies.get(0).headers().allValues("X-RateLimit-Remaining")).containsExactly("4");
    assertRefused(replies.get(5), "plan");

    assertThat(redis.commands().keys("compatibility:*")).isNotEmpty();
    assertThat(
            json(
                "/actuator/metrics/ratelimit.decisions?tag=tier:pro&tag=outcome:allowed&tag=source:store",
                "$.measurements[0].value"))
        .isEqualTo(5.0);
    assertThat(json("/actuator/ratelimit", "$.policies[?(@.name == 'plan')].limits.pro"))
        .isEqualTo(List.of("5/day"));
  }

  @Test
  void theApplicationsCacheAndRepositoriesAreLeftAlone() throws IOException {
    assertThat(node.log())
        .contains("Caching in CaffeineCacheManager")
        .doesNotContain("Redis repositories", "strict repository");
  }

  @Test
  void anOperatorCanOverrideAKey() {
    assertThat(
            node.post("/actuator/ratelimit/plan", "{\"key\":\"hobby\",\"limits\":\"7/day\"}")
                .statusCode())
        .isEqualTo(200);
    assertThat(
            node.get("/invoices", "X-API-Key", "hobby-key")
                .headers()
                .allValues("X-RateLimit-Limit"))
        .containsExactly("7");
  }

  @Test
  void theAnnotationCountsByItsExpression() {
    assertThat(node.get("/reset?email=ann").statusCode()).isEqualTo(200);
    assertRefused(node.get("/reset?email=ANN"), "Endpoints.reset");
    assertThat(node.get("/reset?email=bob").statusCode()).isEqualTo(200);
  }

  @Test
  void underNativeForwardingClientsAreApartAndAForgedEntryBuysNothing() {
    assertThat(IntStream.range(0, 3).map(i -> forwardedFor("203.0.113." + i + ", 198.51.100.1")))
        .containsExactly(200, 200, 429);
    assertThat(forwardedFor("198.51.100.2")).isEqualTo(200);
  }

  private int forwardedFor(String entries) {
    return node.get("/invoices", "X-Forwarded-For", entries).statusCode();
  }

  @Test
  void waitingRequestsLeaveThreadsForOthers() {
    List<CompletableFuture<HttpResponse<String>>> replies =
        Stream.generate(() -> node.send("/queue")).limit(5).toList();
    // One passes, and one is refused only once the other three wait.
    await()
        .atMost(Node.PATIENCE)
        .untilAsserted(
            () ->
                assertThat(
                        replies.stream()
                            .filter(Future::isDone)
                            .map(reply -> reply.join().statusCode()))
                    .containsExactlyInAnyOrder(200, 429));
  }

  @Test
  void theOpenApiDocumentShowsWhatIsLimited() {
    Map<String, Object> paths = JsonPath.read(node.get("/v3/api-docs").body(), "$.paths");
    assertThat(paths.keySet())
        .contains("/about")
        .filteredOn(path -> paths.get(path).toString().contains("Retry-After"))
        .containsExactlyInAnyOrder("/invoices", "/queue", "/reset");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void withRedisDownItStillLimitsAndStaysHealthy() {
    String status = "$.components.rateLimit.status";
    assertThat(json("/actuator/health", status)).isEqualTo("UP");

    redis.stop();
    assertThat(node.get("/reset?email=eve").statusCode()).isEqualTo(200);
    assertRefused(node.get("/reset?email=eve"), "Endpoints.reset");
    await().atMost(Node.PATIENCE).until(() -> json("/actuator/health", status).equals("DEGRADED"));
    assertThat(json("/actuator/health", "$.status")).isEqualTo("UP");
    assertThat(json("/actuator/health", "$.components.rateLimit.details.degraded")).isEqualTo(true);
  }

  private Object json(String path, String place) {
    return JsonPath.read(node.get(path).body(), place);
  }

  private static void assertRefused(HttpResponse<String> reply, String policy) {
    assertThat(reply.statusCode()).isEqualTo(429);
    assertThat(reply.headers().allValues("Retry-After")).hasSize(1);
    assertThat(reply.headers().firstValue("Content-Type").orElseThrow())
        .startsWith("application/problem+json");
    assertThat(JsonPath.<List<String>>read(reply.body(), "$.violated-policies"))
        .containsExactly(policy);
  }
}
