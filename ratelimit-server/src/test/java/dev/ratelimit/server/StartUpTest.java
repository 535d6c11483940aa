package dev.ratelimit.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.Environment;

class StartUpTest {

  @Test
  void withoutSettingsItServesTheExampleLimitsAndNoActuator() {
    try (TestServer server = TestServer.withoutLimits()) {
      assertThat(
              Http.header(
                  server.http().get("/forward-auth/a", "X-API-Key", "pro-demo-key"),
                  "X-RateLimit-Limit"))
          .isEqualTo("2000");
      assertThat(server.http().get("/actuator/ratelimit").statusCode()).isEqualTo(404);
      assertThat(server.bean(Environment.class).getProperty("local.management.port")).isNull();
    }
  }

  @Test
  void anOperatorsLimitsReplaceTheExampleAndItsKeys() {
    try (TestServer server =
        TestServer.withoutLimits("ratelimit.store=memory", "ratelimit.tiers.free=7/d")) {
      assertThat(
              Http.header(
                  server.http().get("/forward-auth/a", "X-API-Key", "pro-demo-key"),
                  "X-RateLimit-Limit"))
          .isEqualTo("7");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      ratelimit.tiers.pro=2 concurrent          | ratelimit.tiers.pro                   | release a concurrency permit
      ratelimit.policies.jobs.paths=/jobs       | ratelimit.policies.jobs               | release a concurrency permit
      ratelimit.policies.login.count-status=401 | ratelimit.policies.login.count-status | know its status
      ratelimit.policies.login.key=route        | ratelimit.policies.login.key          | controllers
      ratelimit.enabled=false                   | ratelimit.enabled                     | shadow
      ratelimit.server.tokn=secret              | ratelimit.server.tokn                 | are token
      ratelimit.server.token=${NO_SUCH_TOKEN}   | ratelimit.server.token                | Set that variable
      ratelimit.server.token=                   | ratelimit.server.token                | visible ASCII
      ratelimit.server.max-wait=0s              | ratelimit.server.max-wait             | from 1ms
      server.address=0.0.0.0                    | server.address                        | ratelimit.server.token
      spring.grpc.server.address=0.0.0.0        | spring.grpc.server.address            | ratelimit.server.token
      management.server.port=                   | management.server.port                | a port of its own
      """)
  void aSettingThatCannotWorkStopsStartUpWithItsNameAndTheFix(
      String setting, String name, String fix) {
    assertThatThrownBy(() -> TestServer.start(setting).close())
        .extracting(failure -> NestedExceptionUtils.getMostSpecificCause(failure).getMessage())
        .asString()
        .startsWith("Invalid " + name)
        .contains(fix)
        .doesNotContain("secret");
  }
}
