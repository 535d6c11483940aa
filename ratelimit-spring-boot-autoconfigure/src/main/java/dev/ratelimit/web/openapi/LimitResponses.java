package dev.ratelimit.web.openapi;

import static java.util.Objects.requireNonNullElse;
import static org.springframework.http.MediaType.APPLICATION_PROBLEM_JSON_VALUE;

import dev.ratelimit.web.response.RateLimitHeaders;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.headers.Header;
import io.swagger.v3.oas.models.media.ArraySchema;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.IntegerSchema;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.ObjectSchema;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.media.StringSchema;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.responses.ApiResponses;
import org.springframework.http.HttpHeaders;

/** Adds the 429 and the headers to an operation. What the application has written stays. */
record LimitResponses(boolean problemBody) {

  private static final String REFUSED = "429";

  void addTo(Operation operation, RateLimitHeaders headers) {
    ApiResponses responses = requireNonNullElse(operation.getResponses(), new ApiResponses());
    operation.setResponses(responses);
    responses.computeIfAbsent(REFUSED, status -> refusal());
    responses.forEach(
        (status, response) -> {
          boolean refused = status.equals(REFUSED);
          if (response.get$ref() == null && (refused || status.startsWith("2"))) {
            headers.descriptions().stream()
                .filter(header -> refused || !header.name().equals(HttpHeaders.RETRY_AFTER))
                .forEach(header -> add(header, response));
          }
        });
  }

  private static void add(RateLimitHeaders.Description header, ApiResponse response) {
    if (response.getHeaders() == null || !response.getHeaders().containsKey(header.name())) {
      Schema<?> schema =
          header.numeric() ? new IntegerSchema().format("int64") : new StringSchema();
      response.addHeaderObject(
          header.name(), new Header().description(header.text()).schema(schema));
    }
  }

  private ApiResponse refusal() {
    ApiResponse refusal = new ApiResponse().description("Too Many Requests");
    if (problemBody) {
      Schema<?> problem = new ObjectSchema();
      problem.addProperty("type", new StringSchema().format("uri"));
      problem.addProperty("title", new StringSchema());
      problem.addProperty("status", new IntegerSchema());
      problem.addProperty("detail", new StringSchema());
      problem.addProperty("violated-policies", new ArraySchema().items(new StringSchema()));
      refusal.content(
          new Content()
              .addMediaType(APPLICATION_PROBLEM_JSON_VALUE, new MediaType().schema(problem)));
    }
    return refusal;
  }
}
