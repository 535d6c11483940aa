package dev.ratelimit.server.access;

import static dev.ratelimit.server.Descriptors.call;
import static dev.ratelimit.server.Descriptors.named;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.server.Http;
import dev.ratelimit.server.TestServer;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitServiceGrpc;
import io.grpc.TlsChannelCredentials;
import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.mock.env.MockEnvironment;

class MutualTlsTest {

  private static final String[] MUTUAL = {
    "server.ssl.bundle=mutual",
    "server.ssl.client-auth=need",
    "spring.grpc.server.ssl.bundle=mutual",
    "spring.grpc.server.ssl.client-auth=require"
  };

  @TempDir static Path folder;

  private static TestServer server;

  /** One self-signed certificate is the server's, the client's and the authority's. */
  @BeforeAll
  static void start() throws IOException {
    Path store = folder.resolve("store.p12");
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=test",
                "-ext",
                "san=ip:127.0.0.1",
                "-keystore",
                store.toString(),
                "-storepass",
                "password")
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    assertThat(keytool.onExit().join().exitValue()).isZero();
    Stream<String> bundles =
        Stream.of(
                "mutual.keystore",
                "mutual.truststore",
                "trusting.truststore",
                "untrusting.keystore")
            .flatMap(
                name ->
                    Stream.of(
                        "spring.ssl.bundle.jks." + name + ".location=" + store.toUri(),
                        "spring.ssl.bundle.jks." + name + ".password=password"));
    server = TestServer.start(Stream.concat(bundles, Stream.of(MUTUAL)).toArray(String[]::new));
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void bothPortsServeOnlyAClientWithACertificate() {
    assertThat(https("mutual").get("/forward-auth/api/a").statusCode()).isEqualTo(200);
    assertThat(envoy("mutual").shouldRateLimit(call(named("plan", "a"))).getStatusesCount())
        .isOne();
    assertThatThrownBy(() -> https("trusting").get("/forward-auth/api/a"))
        .hasCauseInstanceOf(IOException.class);
    assertThatThrownBy(() -> envoy("trusting").shouldRateLimit(call(named("plan", "a"))))
        .hasMessageContaining("UNAVAILABLE");
  }

  @Test
  void tlsCountsAsMutualOnlyIfItDemandsACertificateFromANamedAuthority() {
    assertThat(ports().http().mutualTls()).isTrue();
    assertThat(ports().grpc().mutualTls()).isTrue();
    assertThat(ports().management().mutualTls()).isFalse();
    for (String weaker : List.of("client-auth=want", "enabled=false", "bundle=untrusting")) {
      assertThat(ports("server.ssl." + weaker).http().mutualTls()).as(weaker).isFalse();
    }
    for (String weaker :
        List.of("client-auth=optional", "enabled=false", "secure=false", "bundle=untrusting")) {
      assertThat(ports("spring.grpc.server.ssl." + weaker).grpc().mutualTls()).as(weaker).isFalse();
    }
  }

  private static PortSettings ports(String... changes) {
    MockEnvironment environment = new MockEnvironment();
    Stream.concat(Stream.of(MUTUAL), Stream.of(changes))
        .map(setting -> setting.split("=", 2))
        .forEach(setting -> environment.setProperty(setting[0], setting[1]));
    return new PortSettings(Binder.get(environment), server.bean(SslBundles.class));
  }

  private static Http https(String bundle) {
    return new Http(
        HttpClient.newBuilder()
            .sslContext(server.bean(SslBundles.class).getBundle(bundle).createSslContext())
            .build(),
        "https://127.0.0.1:" + server.port());
  }

  private static RateLimitServiceGrpc.RateLimitServiceBlockingStub envoy(String bundle) {
    var managers = server.bean(SslBundles.class).getBundle(bundle).getManagers();
    return RateLimitServiceGrpc.newBlockingStub(
        server.channel(
            TlsChannelCredentials.newBuilder()
                .keyManager(managers.getKeyManagers())
                .trustManager(managers.getTrustManagers())
                .build()));
  }
}
