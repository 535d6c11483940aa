package dev.ratelimit.web.openapi;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.testing.App;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

class OpenApiTest {

  private static final String DOCUMENT = "/v3/api-docs";
  private static final String SETTINGS =
      """
      springdoc.api-docs.enabled: true
      ratelimit:
        tiers.free: 100/min
        policies:
          plan: { paths: /api/**, exclude-paths: /api/status }
          login: { paths: POST /LOGIN, key: ip, limits: 5/min }
          narrow:
            paths: ['/orders/{n:\\d+}', /reports/yearly, /users/me, /trailing]
            limits: 5/min
          open: { paths: /about, limits: unlimited }
          trial: { paths: /about, limits: 1/min, shadow: true }
      """;

  @RestController
  static class Api {
    @GetMapping({"/api/invoices/{id}", "/api/status", "/about", "/login", "/trailing/"})
    void read() {}

    @GetMapping({"/orders/{id}", "/orders/latest", "/reports/{kind}", "/users/me", "/users/{id}"})
    void more() {}

    @PostMapping("/login")
    void login() {}

    @RateLimited(value = "3/hour", key = "#email")
    @PostMapping("/reset")
    @ApiResponse(responseCode = "202", description = "Sent")
    @ApiResponse(responseCode = "429", description = "Check your mailbox")
    void reset(String email) {}

    @RateLimited(policy = "open")
    @GetMapping("/reset")
    void form() {}
  }

  @Configuration(proxyBeanMethods = false)
  static class OwnBody {
    @Bean
    RejectionHandler rejections() {
      return (decision, request) -> new RejectionHandler.Body("text/plain", "No");
    }
  }

  @Test
  void onlyLimitedOperationsShowTheRefusalThatTheyGive() {
    try (App app = App.start(SETTINGS, Api.class)) {
      String document = app.send(DOCUMENT).body();
      assertThat(limited(document))
          .containsExactlyInAnyOrder(
              "get /api/invoices/{id}",
              "post /login",
              "get /trailing/",
              "get /orders/{id}",
              "get /reports/{kind}",
              "get /users/me",
              "post /reset");
      assertThat(at(document, "/about", "get.responses.200")).doesNotContainKey("headers");
      assertThat(at(document, "/login", "post.responses.200.headers"))
          .containsOnlyKeys("X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset");
      assertThat(at(document, "/login", "post.responses.429.headers.Retry-After.schema"))
          .containsEntry("type", "integer");

      app.statuses(5, "POST /login");
      App.Reply refusal = app.send("POST /login");
      assertThat(at(document, "/login", "post.responses.429.headers").keySet())
          .hasSize(4)
          .allMatch(name -> refusal.header(name) != null);
      assertThat(
              at(
                  document,
                  "/login",
                  "post.responses.429.content.application/problem+json.schema.properties"))
          .containsOnlyKeys(JsonPath.<Map<String, ?>>read(refusal.body(), "$").keySet());

      assertThat(at(document, "/reset", "post.responses.429"))
          .containsEntry("description", "Check your mailbox")
          .containsKey("headers");
    }
  }

  @Test
  void theHeadersAndTheBodyAreThoseInUse() {
    String settings =
        SETTINGS + "ratelimit.headers: github, ietf\nspringdoc.api-docs.version: openapi_3_0";
    try (App app = App.start(settings, Api.class, OwnBody.class)) {
      String document = app.send(DOCUMENT).body();
      assertThat(at(document, "/login", "post.responses.429")).doesNotContainKey("content");
      assertThat(at(document, "/login", "post.responses.429.headers.RateLimit.schema"))
          .containsEntry("type", "string");
      assertThat(at(document, "/login", "post.responses.200.headers.X-RateLimit-Reset").toString())
          .contains("epoch seconds");
    }
  }

  @Test
  void groupsAndAServletPathAreFollowedAndActuatorIsFree() {
    String settings =
        """
        spring.mvc.servlet.path: /app
        springdoc:
          api-docs.enabled: true
          show-actuator: true
          group-configs: [{ group: some, paths-to-match: "/about, /api/status, /actuator/**" }]
        ratelimit:
          tiers.free: 100/min
          policies.plan: { paths: /app/**, exclude-paths: /app/about }
        """;
    try (App app = App.start(settings + "  policies.open.limits: unlimited", Api.class)) {
      String document = app.send("/app" + DOCUMENT + "/some").body();
      assertThat(document).contains("/actuator/health", "/about");
      assertThat(limited(document)).containsExactly("get /api/status");
    }
  }

  private static List<String> limited(String document) {
    List<String> admin = new ArrayList<>();
    JsonPath.<Map<String, Map<String, ?>>>read(document, "$.paths")
        .forEach(
            (path, methods) ->
                methods.keySet().stream()
                    .filter(method -> at(document, path, method + ".responses").containsKey("429"))
                    .forEach(method -> admin.add(method + " " + path)));
    return admin;
  }

  private static Map<String, Object> at(String document, String path, String place) {
    return JsonPath.read(document, "$.paths['" + path + "']." + place);
  }
}
