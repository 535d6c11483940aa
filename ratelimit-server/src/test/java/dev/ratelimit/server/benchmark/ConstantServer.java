package dev.ratelimit.server.benchmark;

import com.google.protobuf.ByteString;
import dev.ratelimit.RejectionHandler;
import dev.ratelimit.server.RateLimitServer;
import dev.ratelimit.server.envoy.proto.Code;
import dev.ratelimit.server.envoy.proto.CurrentLimit;
import dev.ratelimit.server.envoy.proto.RateLimitRequest;
import dev.ratelimit.server.envoy.proto.RateLimitResponse;
import dev.ratelimit.server.envoy.proto.RateLimitServiceGrpc;
import dev.ratelimit.server.envoy.proto.Unit;
import dev.ratelimit.server.http.Endpoint;
import dev.ratelimit.server.http.Response;
import io.grpc.stub.StreamObserver;
import java.util.Map;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import reactor.core.publisher.Mono;

/**
 * The benchmark's baseline: the packaged server, with each interface replaced by a constant answer
 * of the usual size. It still reads each request whole, and checks access.
 */
public final class ConstantServer implements BeanPostProcessor {

  private static final Map<String, String> HEADERS =
      Map.of(
          "X-RateLimit-Limit",
          "1000000000",
          "X-RateLimit-Remaining",
          "999999999",
          "X-RateLimit-Reset",
          "1");
  private static final Mono<Response> PASS = Mono.just(new Response(HttpStatus.OK, HEADERS, null));
  private static final Response DECISION =
      new Response(
          HttpStatus.OK,
          HEADERS,
          new RejectionHandler.Body(
              MediaType.APPLICATION_JSON_VALUE,
              "{\"allowed\":true,\"outcome\":\"allowed\",\"policy\":\"plan\",\"limit\":1000000000,\"remaining\":999999999,\"retryAfter\":0.000,\"resetAfter\":0.001}"));

  public static void main(String[] arguments) {
    SpringApplication application = new SpringApplication(RateLimitServer.class);
    application.addInitializers(
        context -> context.getBeanFactory().addBeanPostProcessor(new ConstantServer()));
    application.run(arguments);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    return switch (name) {
      case "forwardAuth" -> (Endpoint) request -> PASS;
      case "acquire" ->
          (Endpoint)
              request ->
                  request.getBody().doOnNext(DataBufferUtils::release).then(Mono.just(DECISION));
      case "rateLimitService" -> new ConstantService();
      default -> bean;
    };
  }

  private static final class ConstantService extends RateLimitServiceGrpc.RateLimitServiceImplBase {

    private final RateLimitResponse response;

    ConstantService() {
      RateLimitResponse.Builder ok = RateLimitResponse.newBuilder().setOverallCode(Code.OK);
      ok.addStatusesBuilder()
          .setCode(Code.OK)
          .setLimitRemaining(999_999_999)
          .setCurrentLimit(
              CurrentLimit.newBuilder()
                  .setName("plan")
                  .setRequestsPerUnit(1_000_000_000)
                  .setUnit(Unit.DAY))
          .getDurationUntilResetBuilder()
          .setSeconds(1);
      HEADERS.forEach(
          (name, value) ->
              ok.addResponseHeadersToAddBuilder()
                  .setKey(name)
                  .setValue(ByteString.copyFromUtf8(value)));
      this.response = ok.build();
    }

    @Override
    public void shouldRateLimit(
        RateLimitRequest request, StreamObserver<RateLimitResponse> caller) {
      caller.onNext(response);
      caller.onCompleted();
    }
  }
}
