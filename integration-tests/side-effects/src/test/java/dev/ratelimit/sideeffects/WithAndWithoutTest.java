package dev.ratelimit.sideeffects;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.testing.RedisServer;
import example.caching.CachingApplication;
import example.gateway.GatewayApplication;
import example.jdbc.JdbcApplication;
import example.jpa.JpaApplication;
import example.redis.RedisApplication;
import example.security.SecurityApplication;
import example.strict.StrictApplication;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application behaves the same with and without the starter, apart from being limited. */
@Tag("slow")
class WithAndWithoutTest {

  private static final String BOOT = "spring-boot-starter-";

  /** The beans that the starter may add besides its own. None acts unless something calls it. */
  private static final List<String> INERT =
      List.of(
          // Boot's Redis client, which the limiter uses, with its templates and its meters.
          "(.*\\.)?(DataRedis|Lettuce|lettuce)\\w*(AutoConfiguration|ConnectionConfiguration|Properties|ClientResources|Observation)",
          "redisConnection(Details|Factory)|(reactive)?([sS]tring)?[rR]edisTemplate",
          ".*[rR]edisCacheMeterBinderProvider.*",
          // It defines a bean only under spring.task.execution.propagate-context.
          ".*\\$TaskExecutorContextPropagationConfiguration",
          // The health comparison shows that these add no contributor.
          "redisHealthContributor|.*[rR]eactiveHealthContributorRegistry.*",
          // The settings of Netty, and of transaction managers and reactive clients if there are
          // any.
          ".*[nN]etty(AutoConfiguration.*|Properties)",
          ".*\\.Transaction\\w*(AutoConfiguration|Properties)|platformTransactionManagerCustomizers|transactionExecutionListeners",
          ".*\\.ReactiveHttpClient\\w*|clientHttpConnectorBuilder");

  private static final String FORM = "application/x-www-form-urlencoded";
  private static final String MULTIPART = "multipart/form-data; boundary=edge";
  private static final String FILE = "\u0000\u00ff\r\n";
  private static final String PARTS =
      "--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\n"
          + FILE
          + "\r\n--edge--\r\n";

  @Test
  void caching() throws IOException {
    compare(
        CachingApplication.class,
        List.of(BOOT + "webmvc", BOOT + "cache", "caffeine"),
        List.of("spring.cache.caffeine.spec=expireAfterWrite=1h"),
        "{\"lookups\":1}",
        200);
  }

  @Test
  void aCacheLibraryThatTheStarterDoesNotBringKeepsTheCache() throws IOException {
    List<String> dependencies =
        List.of(
            BOOT + "webmvc",
            BOOT + "actuator",
            BOOT + "cache",
            "cache2k-spring",
            ClassPaths.STARTER);
    try (RedisServer absent = new RedisServer();
        Node node = new Node(CachingApplication.class, dependencies, List.of(), absent)) {
      assertThat(beans(node).get("cacheManager")).endsWith("SpringCache2kCacheManager");
    }
  }

  @Test
  void springDataJdbc() throws IOException {
    compare(
        JdbcApplication.class,
        List.of(BOOT + "webmvc", BOOT + "data-jdbc", "h2"),
        List.of(),
        "invoice 2",
        200);
  }

  @Test
  void springDataJpa() throws IOException {
    compare(
        JpaApplication.class,
        List.of(BOOT + "webmvc", BOOT + "data-jpa", "h2"),
        List.of("spring.jpa.mapping-resources=invoice-orm.xml"),
        "invoice 2",
        200);
  }

  @Test
  void securityAndBeansNamedLikeOurs() throws IOException {
    compare(
        SecurityApplication.class,
        List.of(BOOT + "webmvc", BOOT + "security"),
        List.of("spring.security.user.password=secret", "rate-limit.requests-per-minute=5"),
        "user filtered",
        200);
  }

  @Test
  void redisRepositoriesOfItsOwn() throws IOException {
    compare(
        RedisApplication.class,
        List.of(BOOT + "webmvc", BOOT + "data-redis", BOOT + "data-jdbc", "h2"),
        List.of("management.endpoint.health.group.ready.include=ping,redis"),
        "tea 2",
        503);
  }

  @ParameterizedTest
  @ValueSource(strings = {"webflux", "webmvc"})
  void gateway(String flavour) throws IOException {
    HttpServer backend =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    backend.createContext(
        "/",
        exchange -> {
          try (exchange) {
            byte[] body = exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(200, 0);
            exchange
                .getResponseBody()
                .write(body.length > 0 ? body : "backend".getBytes(StandardCharsets.UTF_8));
          }
        });
    backend.start();
    try {
      String route = "spring.cloud.gateway.server." + flavour + ".routes[0].";
      compare(
          GatewayApplication.class,
          List.of("spring-cloud-starter-gateway-server-" + flavour),
          List.of(
              route + "id=all",
              route + "uri=http://127.0.0.1:" + backend.getAddress().getPort(),
              route + "predicates[0]=Path=/work,/echo/**"),
          "backend",
          200);
    } finally {
      backend.stop(0);
    }
  }

  @Test
  void whereStrictModeStaysOnTheFailureNamesUsAndTheCure() throws IOException {
    try (RedisServer absent = new RedisServer();
        Node node =
            new Node(
                StrictApplication.class,
                List.of(BOOT + "data-jdbc", "h2", ClassPaths.STARTER),
                List.of(),
                absent)) {
      assertThat(node.log())
          .contains(
              "APPLICATION FAILED TO START",
              "rate limiter's starter",
              "Annotate example.strict.Invoices$Invoice",
              "@Table");
    }
  }

  /**
   * Takes the answer to a second {@code GET /work}, and the status of health once Redis is down.
   */
  private static void compare(
      Class<?> main,
      List<String> dependencies,
      List<String> settings,
      String work,
      int healthWithoutRedis)
      throws IOException {
    List<String> own = Stream.concat(dependencies.stream(), Stream.of(BOOT + "actuator")).toList();
    List<String> all = Stream.concat(own.stream(), Stream.of(ClassPaths.STARTER)).toList();
    try (RedisServer redis = new RedisServer().start();
        Node without = new Node(main, own, settings, redis);
        Node with = new Node(main, all, settings, redis)) {
      assertThat(with.get("/work").headers().firstValue("X-RateLimit-Limit")).hasValue("1000");
      assertThat(without.get("/work").headers().firstValue("X-RateLimit-Limit")).isEmpty();
      assertThat(with.get("/work").body()).isEqualTo(without.get("/work").body()).isEqualTo(work);
      assertThat(received(with)).isEqualTo(received(without));
      assertThat(springDataLog(with)).isEqualTo(springDataLog(without));

      Map<String, String> before = beans(without);
      Map<String, String> after = beans(with);
      // On WebFlux the limiter wraps this bean, and the bodies above have passed through it.
      before.computeIfPresent("httpHandler", (name, type) -> after.get(name));
      assertThat(before.entrySet())
          .filteredOn(bean -> !bean.getValue().equals(after.get(bean.getKey())))
          .isEmpty();
      assertThat(after.keySet())
          .filteredOn(
              name ->
                  !before.containsKey(name)
                      && !name.startsWith("dev.ratelimit.")
                      && !name.equals("rateLimitHealthIndicator"))
          .filteredOn(name -> INERT.stream().noneMatch(name::matches))
          .isEmpty();

      assertThat(health(with, 200)).isEqualTo(health(without, 200));
      redis.stop();
      assertThat(health(with, healthWithoutRedis)).isEqualTo(health(without, healthWithoutRedis));
    }
  }

  private static List<String> received(Node node) {
    List<HttpResponse<String>> answers =
        List.of(
            node.post("/echo/bytes", "application/json", "{ \"a\" : 1.0 }"),
            node.post("/echo/bytes?team=t1", FORM, "b=%41+c&a=1"),
            node.post("/echo/parameters?team=t1", FORM, "b=%41+c&a=1"),
            node.post("/echo/file", MULTIPART, PARTS));
    assertThat(answers).extracting(HttpResponse::statusCode).containsOnly(200);
    assertThat(answers.get(0).body()).isEqualTo("{ \"a\" : 1.0 }");
    assertThat(answers.get(3).body()).contains(FILE);
    return answers.stream().map(HttpResponse::body).toList();
  }

  private static List<String> springDataLog(Node node) {
    return node.log()
        .lines()
        .filter(line -> line.contains("Spring Data"))
        .map(line -> line.replaceFirst(".*? : ", "").replaceAll("\\d+ ms", ""))
        .toList();
  }

  /** Returns each bean's type by its name. */
  private static Map<String, String> beans(Node node) {
    List<Map<String, Map<String, Object>>> contexts =
        JsonPath.read(node.get("/actuator/beans").body(), "$.contexts.*.beans");
    Map<String, String> types = new TreeMap<>();
    contexts
        .get(0)
        .forEach(
            (name, bean) ->
                types.put(
                    name,
                    String.valueOf(bean.get("type"))
                        .replaceAll("\\$\\$Lambda.*|jdk\\.proxy.*|\\$Proxy\\d+", "")));
    return types;
  }

  private static Map<String, Object> health(Node node, int status) {
    HttpResponse<String> health = node.get("/actuator/health");
    assertThat(health.statusCode()).as(health.body()).isEqualTo(status);
    Map<String, Object> components = JsonPath.read(health.body(), "$.components");
    components.remove("rateLimit");
    return components;
  }
}
