package dev.ratelimit.server.access;

import static dev.ratelimit.server.Descriptors.call;
import static dev.ratelimit.server.Descriptors.named;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.server.Http;
import dev.ratelimit.server.TestServer;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

class TokensTest {

  private static TestServer server;

  @BeforeAll
  static void start() {
    server =
        TestServer.start(
            "ratelimit.server.token=for-proxies",
            "ratelimit.server.actuator-token=for-operators",
            "management.server.port=0");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aWrongTokenIsLoggedOnceForEachPortWithoutItsValue(CapturedOutput output) {
    try (TestServer own = TestServer.start("ratelimit.server.token=for-proxies")) {
      for (int i = 0; i < 2; i++) {
        own.http().get("/auth-request", "X-RateLimit-Token", "mistyped");
        assertThatThrownBy(() -> own.envoy().shouldRateLimit(call(named("plan", "a"))))
            .hasMessageContaining("UNAUTHENTICATED");
      }
    }
    assertThat(output.getAll())
        .containsOnlyOnce("An HTTP request from 127.0.0.1 was denied")
        .containsOnlyOnce("A gRPC call from 127.0.0.1 was denied")
        .doesNotContain("mistyped", "for-proxies");
  }

  @Test
  void everyHttpInterfaceNeedsTheTokenButTheHealthCheckDoesNot() {
    for (String path : List.of("/forward-auth/api/a", "/auth-request", "/v1/acquire")) {
      assertThat(server.http().get(path).statusCode()).isEqualTo(401);
      assertThat(server.http().get(path, "X-RateLimit-Token", "for-operators").statusCode())
          .isEqualTo(401);
    }
    assertThat(
            Http.header(
                server.http().get("/forward-auth/api/a", "X-RateLimit-Token", "for-proxies"),
                "X-RateLimit-Remaining"))
        .isEqualTo("1");
    assertThat(server.http().get("/health").statusCode()).isEqualTo(200);
  }

  @Test
  void grpcNeedsTheToken() {
    Metadata token = new Metadata();
    token.put(
        Metadata.Key.of("x-ratelimit-token", Metadata.ASCII_STRING_MARSHALLER), "for-proxies");

    assertThatThrownBy(() -> server.envoy().shouldRateLimit(call(named("plan", "a"))))
        .hasMessageContaining("UNAUTHENTICATED");
    assertThat(
            server
                .envoy()
                .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(token))
                .shouldRateLimit(call(named("plan", "a")))
                .getStatuses(0)
                .getLimitRemaining())
        .isEqualTo(2);
  }

  @Test
  void theProxiesTokenOpensActuatorOnNeitherPort() {
    String[] ofAProxy = {"X-RateLimit-Token", "for-proxies", "Authorization", "Bearer for-proxies"};
    assertThat(server.http().get("/actuator/ratelimit", ofAProxy).statusCode()).isEqualTo(404);
    assertThat(server.management().get("/actuator/ratelimit", ofAProxy).statusCode())
        .isEqualTo(401);
    assertThat(
            server
                .management()
                .get("/actuator/ratelimit", "Authorization", "Bearer for-operators")
                .body())
        .contains("plan");
    assertThat(
            server
                .management()
                .get("/actuator/prometheus", "Authorization", "Bearer for-operators")
                .body())
        .contains("ratelimit_server_late");
  }

  @Test
  void oneTokenForBothStopsStartUp() {
    assertThatThrownBy(
            () ->
                TestServer.start(
                        "ratelimit.server.token=same", "ratelimit.server.actuator-token=same")
                    .close())
        .rootCause()
        .hasMessageContaining("every proxy could change limits");
  }

  @Test
  void actuatorOnAPublicAddressNeedsItsOwnToken() {
    assertThatThrownBy(
            () ->
                TestServer.start(
                        "ratelimit.server.token=for-proxies",
                        "management.server.port=0",
                        "management.server.address=0.0.0.0")
                    .close())
        .rootCause()
        .hasMessageContaining("ratelimit.server.actuator-token");
  }
}
