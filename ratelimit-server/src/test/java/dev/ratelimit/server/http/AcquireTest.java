package dev.ratelimit.server.http;

import static dev.ratelimit.server.Http.header;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.server.TestServer;
import dev.ratelimit.support.Names;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class AcquireTest {

  private static final JsonMapper JSON = new JsonMapper();

  private static TestServer server;

  @BeforeAll
  static void start() {
    server =
        TestServer.start(
            "ratelimit.server.max-wait=50ms",
            "ratelimit.api-keys.big-corp.key=k",
            "ratelimit.api-keys.big-corp.tier=pro");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void withoutATierTheOwnerOfAnApiKeyHasThatKeysTier() {
    assertThat(server.http().acquire("{\"policy\":\"plan\",\"caller\":\"big-corp\"}").body())
        .contains("\"limit\":10,");
    assertThat(server.http().acquire("{\"policy\":\"plan\",\"caller\":\"keyless\"}").body())
        .contains("\"limit\":3,");
  }

  @Test
  void aSlotThatIsFurtherOffThanMaxWaitIsRefused() {
    String body = "{\"policy\":\"paced\",\"caller\":\"a\"}";
    assertThat(server.http().acquire(body).statusCode()).isEqualTo(200);
    assertThat(server.http().acquire(body).statusCode()).isEqualTo(429);
  }

  @Test
  void aBodyThatNeverArrivesGets408() throws IOException {
    assertThat(
            server
                .http()
                .raw(
                    "POST /v1/acquire HTTP/1.1\nContent-Type: application/json\nContent-Length: 10"))
        .isEqualTo(408);
  }

  @Test
  void aCostIsChargedToTheCallersTierUntilItNoLongerFits() {
    String body = "{\"policy\":\"plan\",\"caller\":\"initech\",\"tier\":\"pro\",\"cost\":6}";
    HttpResponse<String> allowed = server.http().acquire(body);
    assertThat(allowed.statusCode()).isEqualTo(200);
    assertThat(allowed.body())
        .startsWith(
            "{\"allowed\":true,\"outcome\":\"allowed\",\"policy\":\"plan\",\"limit\":10,\"remaining\":4,\"retryAfter\":0.000,");

    HttpResponse<String> refused = server.http().acquire(body);
    assertThat(refused.statusCode()).isEqualTo(429);
    assertThat(header(refused, "Retry-After")).isNotEmpty();
    assertThat(json(refused).path("outcome").asString()).isEqualTo("limited");
    assertThat(json(refused).path("remaining").asLong()).isEqualTo(4);
    assertThat(json(refused).path("retryAfter").asDouble()).isPositive();
  }

  @Test
  void aCallerSharesItsCountWithTheApiKeyOfTheSameId() {
    server.http().get("/forward-auth/api/a", "X-API-Key", "acme-key");
    assertThat(
            json(server
                    .http()
                    .acquire("{\"policy\":\"plan\",\"caller\":\"acme\",\"tier\":\"pro\"}"))
                .path("remaining")
                .asLong())
        .isEqualTo(8);
  }

  @Test
  void refusalsThatWaitingCannotEndHaveNoRetryTime() {
    HttpResponse<String> tooCostly =
        server
            .http()
            .acquire("{\"policy\":\"plan\",\"caller\":\"a\",\"cost\":9223372036854775807}");
    assertThat(tooCostly.statusCode()).isEqualTo(429);
    assertThat(tooCostly.body()).contains("\"outcome\":\"never-fits\"", "\"retryAfter\":null");
    HttpResponse<String> blocked =
        server.http().acquire("{\"policy\":\"plan\",\"caller\":\"mallory\"}");
    assertThat(blocked.statusCode()).isEqualTo(429);
    assertThat(blocked.body()).contains("\"outcome\":\"blocked\"", "\"limit\":null");
  }

  @Test
  void aConcurrencyLimitHoldsNoPermit() {
    for (int i = 0; i < 2; i++) {
      assertThat(server.http().acquire("{\"policy\":\"jobs\",\"caller\":\"a\"}").statusCode())
          .isEqualTo(200);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      ``                                              | Send an object
      [1]                                             | Send an object
      {"policy":                                      | not valid JSON
      {"policy":"plan","caller":"a"} x                | not valid JSON
      {"policy":"plan","caller":"a","caller":"b"}     | a field twice
      {"policy":"plan"}                               | 'caller'
      {"policy":"plan","caller":" "}                  | 'caller'
      {"policy":"plan","caller":7}                    | 'caller'
      {"policy":"plan","caller":"a","tier":"gold"}    | no such tier
      {"caller":"a"}                                  | 'policy'
      {"policy":"no\\"ne","caller":"a"}               | There is no policy 'no"ne'
      {"policy":"plan","caller":"a","costs":2}        | no field 'costs'
      {"policy":"plan","caller":"a","cost":-1}        | 'cost'
      {"policy":"plan","caller":"a","cost":1.5}       | 'cost'
      {"policy":"plan","caller":"a","cost":"2"}       | 'cost'
      {"policy":"plan","caller":"a","cost":99999999999999999999} | 'cost'
      """)
  void aBadBodyGets400WithTheCause(String body, String cause) {
    HttpResponse<String> answer = server.http().acquire(body);
    assertThat(answer.statusCode()).isEqualTo(400);
    assertThat(json(answer).path("detail").asString()).contains(cause);
  }

  @Test
  void aBodyThatIsAnnouncedAsTooLargeGets413BeforeItIsSent() throws IOException {
    assertThat(
            server
                .http()
                .raw(
                    "POST /v1/acquire HTTP/1.1\nContent-Type: application/json\nContent-Length: 1000000000"))
        .isEqualTo(413);
  }

  @Test
  void aChunkedBodyThatGrowsTooLargeGets413() {
    HttpRequest.BodyPublisher chunked =
        HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(new byte[5_000]));
    assertThat(
            server
                .http()
                .send("POST", "/v1/acquire", chunked, "Content-Type", "application/json")
                .statusCode())
        .isEqualTo(413);
  }

  @Test
  void otherMethodsAndContentTypesAreTurnedAway() {
    assertThat(server.http().get("/v1/acquire").statusCode()).isEqualTo(405);
    assertThat(server.http().post("/v1/acquire", "{}", "Content-Type", "text/plain").statusCode())
        .isEqualTo(415);
  }

  @Test
  void theOpenApiDescriptionHasAWorkingExampleAndEveryFieldAndOutcome() {
    JsonNode api =
        JSON.valueToTree(new Yaml().<Object>load(server.http().get("/v1/openapi.yaml").body()));
    HttpResponse<String> answer =
        server
            .http()
            .acquire(
                api.at("/paths/~1v1~1acquire/post/requestBody/content/application~1json/example")
                    .toString()
                    .replace("acme", "example"));
    JsonNode fields = api.at("/components/schemas/Decision/properties");

    assertThat(answer.statusCode()).isEqualTo(200);
    assertThat(json(answer).propertyNames()).containsExactlyElementsOf(fields.propertyNames());
    assertThat(fields.at("/outcome/enum").valueStream().map(JsonNode::asString))
        .containsExactlyElementsOf(
            Stream.of(Decision.Outcome.values()).map(Names::ofConstant).toList());
  }

  private static JsonNode json(HttpResponse<String> response) {
    return JSON.readTree(response.body());
  }
}
