package dev.ratelimit.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import java.net.URLEncoder;

/** Uses an application's Actuator endpoint. */
@SuppressWarnings("TypeParameterUnusedInFormals") // As JsonPath does.
public record Operator(App app) {

  public static final String WRITABLE =
      """
      management.endpoints.web.exposure.include: "*"
      management.endpoint.ratelimit.access: unrestricted
      """;

  public <T> T overview(String jsonPath) {
    return JsonPath.read(app.send("/actuator/ratelimit").body(), jsonPath);
  }

  public <T> T look(String policy, String key, String jsonPath) {
    App.Reply reply = app.send(address(policy, key));
    assertThat(reply.status()).as(reply.body()).isEqualTo(200);
    return JsonPath.read(reply.body(), jsonPath);
  }

  public App.Reply reset(String policy, String key) {
    return app.send("DELETE " + address(policy, key));
  }

  /** Takes JSON with single quotes. */
  public App.Reply post(String policy, String body) {
    return app.send(
        "POST /actuator/ratelimit/" + policy + " " + body.replace('\'', '"'),
        "Content-Type",
        "application/json");
  }

  private static String address(String policy, String key) {
    return "/actuator/ratelimit/" + policy + "?key=" + URLEncoder.encode(key, UTF_8);
  }
}
