package dev.ratelimit.server.envoy;

import com.google.protobuf.ByteString;
import dev.ratelimit.Decision;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.engine.ChargeResult;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.server.envoy.proto.Code;
import dev.ratelimit.server.envoy.proto.DescriptorStatus;
import dev.ratelimit.server.envoy.proto.Pair;
import dev.ratelimit.server.envoy.proto.RateLimitResponse;
import dev.ratelimit.server.request.ProxiedRequest;
import dev.ratelimit.support.Lists;
import dev.ratelimit.web.response.ProblemBody;
import dev.ratelimit.web.response.RateLimitHeaders;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;

/**
 * Writes results as Envoy's response: a status for each descriptor, and what the client is to see.
 */
record ResponseWriter(RateLimitHeaders headers) {

  private static final RejectionHandler BODIES = new ProblemBody();
  private static final DescriptorStatus NO_LIMIT =
      DescriptorStatus.newBuilder().setCode(Code.OK).build();

  /** Of two results, the greater is nearer to refusing. */
  private static final Comparator<ChargeResult> CLOSEST_TO_REFUSING =
      Comparator.comparing((ChargeResult result) -> result.decision().retryAfter())
          .thenComparing(Comparator.comparingLong(ChargeResult::headroom).reversed());

  RateLimitResponse write(List<DescriptorCharges> descriptors, List<ChargeResult> results) {
    RateLimitResponse.Builder response = RateLimitResponse.newBuilder().setOverallCode(Code.OK);
    for (DescriptorCharges descriptor : descriptors) {
      ChargeResult own =
          nearest(
              results,
              charge ->
                  descriptor.action().canRefuse()
                      && Lists.any(descriptor.charges(), charge::sharesCountsWith));
      response.addStatuses(own == null ? NO_LIMIT : statusOf(own));
    }
    ChargeResult overall = nearest(results, charge -> true);
    if (overall != null) {
      describe(overall, response);
    }
    return response.build();
  }

  /** Refuses every descriptor, without reporting any count. */
  static RateLimitResponse refusalOfAll(int descriptors) {
    RateLimitResponse.Builder response =
        RateLimitResponse.newBuilder().setOverallCode(Code.OVER_LIMIT);
    for (int i = 0; i < descriptors; i++) {
      response.addStatusesBuilder().setCode(Code.OVER_LIMIT);
    }
    return response.build();
  }

  /** Leaves out shadow policies, which refuse nothing and show in no response. */
  private static @Nullable ChargeResult nearest(
      List<ChargeResult> results, Predicate<Charge> wanted) {
    ChargeResult nearest = null;
    for (ChargeResult result : results) {
      if (!result.charge().policy().isShadow()
          && wanted.test(result.charge())
          && (nearest == null || CLOSEST_TO_REFUSING.compare(result, nearest) > 0)) {
        nearest = result;
      }
    }
    return nearest;
  }

  private static DescriptorStatus statusOf(ChargeResult result) {
    Decision decision = result.decision();
    DescriptorStatus.Builder status =
        DescriptorStatus.newBuilder().setCode(decision.allowed() ? Code.OK : Code.OVER_LIMIT);
    Limit limit = result.nearestLimit();
    if (limit != null) {
      // Envoy reads only the seconds, so they are rounded up.
      status
          .setCurrentLimit(CurrentLimits.of(decision.policy(), limit))
          .setLimitRemaining(CurrentLimits.uint32(decision.remaining()))
          .getDurationUntilResetBuilder()
          .setSeconds(decision.resetAfter().plusNanos(999_999_999).toSeconds());
    }
    return status.build();
  }

  private void describe(ChargeResult result, RateLimitResponse.Builder response) {
    Decision decision = result.decision();
    BiConsumer<String, String> header =
        (name, value) ->
            response.addResponseHeadersToAdd(
                Pair.newBuilder().setKey(name).setValue(ByteString.copyFromUtf8(value)));
    headers.write(decision, result.nearestLimit(), header);
    if (decision.allowed()) {
      return;
    }
    response.setOverallCode(Code.OVER_LIMIT);
    // Envoy answers every refusal with 429, which the body must not contradict.
    if (RateLimitHeaders.status(decision) == HttpStatus.TOO_MANY_REQUESTS) {
      RejectionHandler.Body body = BODIES.body(decision, ProxiedRequest.unknown());
      header.accept(HttpHeaders.CONTENT_TYPE, body.contentType());
      response.setRawBody(ByteString.copyFromUtf8(body.text()));
    }
  }
}
