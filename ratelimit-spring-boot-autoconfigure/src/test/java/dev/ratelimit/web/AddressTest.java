package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Nginx;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.Stack;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.web.server.WebServerFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@Stack.Both
class AddressTest {

  private static final String XFF = "X-Forwarded-For";

  private static final String NETTY_OFF =
      """
      spring.autoconfigure.exclude:
        - org.springframework.boot.reactor.netty.autoconfigure.NettyReactiveWebServerAutoConfiguration
        - org.springframework.boot.%s.autoconfigure.reactive.%sReactiveWebServerAutoConfiguration
      """;

  static Stream<String> strategies() {
    String jetty = Stack.WEBFLUX ? NETTY_OFF.formatted("tomcat", "Tomcat") : Stack.JETTY;
    String tomcat = Stack.WEBFLUX ? NETTY_OFF.formatted("jetty", "Jetty") : "";
    return Stream.of(
            "server.forward-headers-strategy: none",
            "server.forward-headers-strategy: framework",
            "server.forward-headers-strategy: native",
            "server.request.header.forwarded.strategy: none",
            "server.request.header.forwarded.strategy: framework",
            "server.request.header.forwarded.strategy: web-server",
            "spring.main.cloud-platform: kubernetes",
            tomcat + "server.forward-headers-strategy: native",
            jetty + "server.forward-headers-strategy: native",
            jetty + "server.forward-headers-strategy: framework")
        .distinct();
  }

  @ParameterizedTest
  @MethodSource("strategies")
  @Tag("slow")
  void aForgedHeaderBuysNothingWhenNobodyIsTrusted(String strategy) {
    try (App app = start("ratelimit.trusted-proxies: none\n" + strategy)) {
      assertThat(app.bean(WebServerFactory.class).getClass().getSimpleName())
          .startsWith(
              strategy.contains("boot.tomcat")
                  ? "Jetty"
                  : Stack.WEBFLUX && !strategy.contains("boot.jetty") ? "Netty" : "Tomcat");
      assertThat(IntStream.range(0, 3).map(i -> app.send("/", XFF, "203.0.113." + i).status()))
          .containsExactly(200, 429, 429);
    }
  }

  @ParameterizedTest
  @MethodSource("strategies")
  void behindATrustedProxyOnlyItsEntryIsBelieved(String strategy) {
    try (App app = start("ratelimit.trusted-proxies: 127.0.0.0/8, 10.0.0.0/8\n" + strategy)) {
      assertThat(
              IntStream.range(0, 3)
                  .map(
                      i ->
                          app.send("/", XFF, "203.0.113." + i + ", 198.51.100.7, 10.1.1." + i)
                              .status()))
          .containsExactly(200, 429, 429);
      assertThat(app.send("/", XFF, "203.0.113.9", XFF, "198.51.100.7").status()).isEqualTo(429);
      assertThat(app.send("/", XFF, "198.51.100.8").status()).isEqualTo(200);
      assertThat(
              IntStream.range(0, 3)
                  .map(i -> app.send("/", XFF, "203.0.113." + i + ", 192.168.0.7").status()))
          .as("a client with a private address, which Tomcat takes for a proxy")
          .containsExactly(200, 429, 429);
    }
  }

  @ParameterizedTest
  @MethodSource("strategies")
  @Tag("slow")
  void behindNginxClientsAreToldApartIfTheApplicationHasForwardingOn(String strategy)
      throws IOException {
    try (App app = start("ratelimit.exempt: 192.0.2.99\n" + strategy);
        Nginx nginx = new Nginx(app.uri("/").getPort())) {
      assertThat(
              List.of(
                  nginx.status("198.51.100.1"),
                  nginx.status("198.51.100.1", XFF + ": 203.0.113.1"),
                  nginx.status("198.51.100.1", XFF + ": 192.0.2.99"),
                  nginx.status("198.51.100.1", XFF + ": 203.0.113.2", XFF + ": 10.0.0.1"),
                  nginx.status(
                      "198.51.100.1", "Forwarded: for=203.0.113.3", "X-Real-IP: 203.0.113.4"),
                  nginx.status("198.51.100.2")))
          .containsExactly(200, 429, 429, 429, 429, strategy.endsWith("none") ? 429 : 200);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "server.request.header.forwarded: { strategy: framework, naming: rfc-7239 }",
        "server.request.header.forwarded: { strategy: framework, naming: RFC_7239 }\nratelimit.trusted-proxies: 127.0.0.1",
        "server.forward-headers-strategy: native\nratelimit.client-address-header: forwarded",
        "server.forward-headers-strategy: framework\nratelimit.client-address-header: Forwarded"
      })
  void whereForwardedIsReadNoOtherHeaderIs(String settings) {
    try (App app = start(settings)) {
      assertThat(
              IntStream.range(0, 3)
                  .map(
                      i ->
                          app.send(
                                  "/",
                                  "Forwarded",
                                  "for=192.0.2." + i + ", for=198.51.100.7",
                                  XFF,
                                  "203.0.113." + i)
                              .status()))
          .containsExactly(200, 429, 429);
      assertThat(app.send("/", "Forwarded", "for=\"[2001:db8::1]:80\"").status()).isEqualTo(200);
    }
  }

  @Test
  void aHeaderWithOneAddressCanBeNamed() {
    try (App app =
        start(
            "server.forward-headers-strategy: native\nratelimit.client-address-header: CF-Connecting-IP")) {
      assertThat(
              Stream.of("192.0.2.1", "192.0.2.1", "192.0.2.2")
                  .map(
                      client ->
                          app.send("/", "CF-Connecting-IP", client, XFF, "203.0.113.1").status()))
          .containsExactly(200, 429, 200);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      internal-proxies: 127.0.0.1/32                           | 192.0.2.1, 10.0.0.1     | ip:10.0.0.1
      internal-proxies: "127.0.0.0/8, 198.51.100.0/24"         | 192.0.2.1, 198.51.100.7 | ip:192.0.2.1
      internal-proxies: '127\\.0\\.0\\.\\d+'                   | 192.0.2.1, 10.0.0.1     | ip:10.0.0.1
      internal-proxies: 10.0.0.0/8                             | 192.0.2.1               | ip:127.0.0.1
      internal-proxies: ".*"                                   | 192.0.2.1, 198.51.100.7 | ip:198.51.100.7
      trusted-proxies: '198\\.51\\.100\\.7'                    | 192.0.2.1, 198.51.100.7 | ip:192.0.2.1
      """)
  void tomcatsProxiesAreTheDefault(String setting, String forwarded, String client) {
    try (App app =
        start(
            Operator.WRITABLE
                + "server.forward-headers-strategy: native\nserver.tomcat.remoteip."
                + setting)) {
      app.send("/", XFF, forwarded);

      assertThat(new Operator(app).<String>overview("$.top.busiest[0].key")).isEqualTo(client);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {XFF, "Forwarded"})
  @ExtendWith(OutputCaptureExtension.class)
  void aProxyThatNobodyTrustsIsPointedOutOnce(String header, CapturedOutput log) {
    try (App app = start("ratelimit.trusted-proxies: none")) {
      app.send("/", header, "for=192.0.2.1");
    }
    try (App app = start(Operator.WRITABLE)) {
      app.send("/");
      assertThat(log.getAll()).doesNotContain("ratelimit.trusted-proxies");

      app.statuses(3, "/", header, "for=192.0.2.1");

      assertThat(log.getAll()).containsOnlyOnce("ratelimit.trusted-proxies");
      assertThat(new Operator(app).<String>overview("$.clientAddress.warning"))
          .contains(header, "127.0.0.1");
    }
  }

  @Test
  void addressesAreCountedByWhatOneClientControls() {
    try (App app = start("ratelimit.trusted-proxies: 127.0.0.1")) {
      Function<String, Integer> from = address -> app.send("/", XFF, address).status();
      assertThat(
              Stream.of("2001:db8:0:1::1", "[2001:DB8:0:1:ffff::2]:443", "2001:db8:0:2::1")
                  .map(from))
          .containsExactly(200, 429, 200);
      assertThat(Stream.of("::ffff:192.0.2.1", "::ffff:192.0.2.2", "192.0.2.1:5555").map(from))
          .containsExactly(200, 200, 429);
      assertThat(
              Stream.of("junk", "other junk", "1.2.3.*", "192.0.2.0/24", ",", "x".repeat(4_000))
                  .map(from))
          .containsExactly(200, 429, 429, 429, 429, 429);
    }
  }

  @RestController
  static class Peer {
    @GetMapping("/peer")
    String peer(HttpServletRequest request) {
      return request.getRemoteAddr();
    }
  }

  @Test
  @Stack.ServletOnly
  void aHeaderThatTomcatIsToldToReadReplacesTheUsualOne() {
    try (App app =
        App.start(
            """
       ratelimit: { tiers.free: 1/day, trusted-proxies: 127.0.0.1 }
       server: { forward-headers-strategy: native, tomcat.remoteip.remote-ip-header: X-Real-IP }
       """,
            Peer.class)) {
      assertThat(app.send("/peer", "X-Real-IP", "192.0.2.1", XFF, "203.0.113.1").body())
          .isEqualTo("192.0.2.1");
      assertThat(app.send("/peer", "X-Real-IP", "192.0.2.1", XFF, "203.0.113.2").status())
          .isEqualTo(429);
      assertThat(app.send("/peer", "X-Real-IP", "192.0.2.2").status()).isEqualTo(200);
    }
  }

  private static App start(String more) {
    return App.start("ratelimit.tiers.free: 1/day\n" + more, App.Anything.class);
  }
}
