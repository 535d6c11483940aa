package dev.ratelimit.actuate;

import java.util.List;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.util.StringUtils;

/**
 * Rejects unknown fields in a write operation. Actuator would ignore them, and an override with a
 * misspelt {@code limits} would then remove the existing one.
 */
public final class UnknownFields implements OperationInvokerAdvisor {

  private static final List<String> FIELDS = List.of("key", "tier", "limits", "ttl", "reason");

  @Override
  public OperationInvoker apply(
      EndpointId endpoint,
      OperationType type,
      OperationParameters parameters,
      OperationInvoker invoker) {
    if (type != OperationType.WRITE || !endpoint.equals(EndpointId.of(RateLimitEndpoint.ID))) {
      return invoker;
    }
    return call -> {
      for (String field : call.getArguments().keySet()) {
        if (!FIELDS.contains(field) && !field.equals("policy")) {
          return RateLimitEndpoint.error(
              "There is no field '%s'. Use %s.".formatted(StringUtils.truncate(field), FIELDS),
              WebEndpointResponse.STATUS_BAD_REQUEST);
        }
      }
      return invoker.invoke(call);
    };
  }
}
