package dev.ratelimit.server.http;

import dev.ratelimit.Caller;
import dev.ratelimit.server.request.NamedCallers;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The body of {@code POST /v1/acquire}. */
record AcquireRequest(String policy, Caller caller, long cost) {

  private static final JsonMapper JSON =
      JsonMapper.builder().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();
  private static final List<String> FIELDS = List.of("policy", "caller", "tier", "cost");

  /** Throws an {@link IllegalArgumentException} that says what to send instead. */
  static AcquireRequest parse(String body, NamedCallers callers) {
    JsonNode fields;
    try {
      fields = JSON.readTree(body);
    } catch (JacksonException e) {
      throw new IllegalArgumentException("The body is not valid JSON, or has a field twice.", e);
    }
    if (!fields.isObject()) {
      throw new IllegalArgumentException(
          "Send an object, such as {\"policy\": \"plan\", \"caller\": \"acme\"}.");
    }
    for (String name : fields.propertyNames()) {
      if (!FIELDS.contains(name)) {
        throw new IllegalArgumentException(
            "There is no field '%s'. Use %s.".formatted(name, FIELDS));
      }
    }
    return new AcquireRequest(
        text(fields, "policy"),
        callers.of(text(fields, "caller"), fields.hasNonNull("tier") ? text(fields, "tier") : null),
        fields.hasNonNull("cost") ? cost(fields.path("cost")) : 1);
  }

  private static String text(JsonNode fields, String name) {
    JsonNode value = fields.path(name);
    if (!value.isString() || value.asString().isBlank()) {
      throw new IllegalArgumentException("Give '" + name + "' as a string that is not blank.");
    }
    return value.asString();
  }

  private static long cost(JsonNode value) {
    if (!value.isIntegralNumber() || !value.canConvertToLong() || value.asLong() < 0) {
      throw new IllegalArgumentException(
          "Give 'cost' as a whole number from 0 to " + Long.MAX_VALUE + ".");
    }
    return value.asLong();
  }
}
