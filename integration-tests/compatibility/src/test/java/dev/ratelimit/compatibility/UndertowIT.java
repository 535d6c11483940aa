package dev.ratelimit.compatibility;

import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

@EnabledIfSystemProperty(
    named = "boot.version",
    matches = "3.*",
    disabledReason = "Boot 4 has no Undertow")
class UndertowIT extends StackContract {

  UndertowIT() {
    super(
        Node.without("tomcat(?!-embed-el)|jetty|jedis|webflux|spring-security"),
        "Undertow started");
  }
}
