package dev.ratelimit.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.ratelimit.OutboundRateLimitException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.InputStreamResource;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

/** Each HTTP client from this Boot's builders obeys {@code ratelimit.clients}. */
@SuppressWarnings("removal")
class OutboundIT {

  /** The {@code Transfer-Encoding} of each request. */
  private static final List<String> received = new CopyOnWriteArrayList<>();

  private static HttpServer provider;
  private static ConfigurableApplicationContext application;

  interface Api {
    @PostExchange
    void post(URI url, @RequestBody Object body);
  }

  /** The provider refuses the first request of each test. */
  @BeforeAll
  static void start() throws IOException {
    provider = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    provider.createContext(
        "/",
        exchange -> {
          try (exchange) {
            byte[] unused = exchange.getRequestBody().readAllBytes();
            received.add(
                String.valueOf(exchange.getRequestHeaders().getFirst("Transfer-Encoding")));
            exchange.getResponseHeaders().add("Retry-After", "0.01");
            exchange.sendResponseHeaders(received.size() == 1 ? 429 : 204, -1);
          }
        });
    provider.start();
    Stream<String> clients =
        Stream.of("restclient", "resttemplate", "webclient", "interface")
            .flatMap(
                name ->
                    Stream.of(
                        "--ratelimit.clients." + name + ".urls=" + url(name),
                        "--ratelimit.clients." + name + ".limits=3/day, 1 concurrent"));
    application =
        new SpringApplicationBuilder(Application.class)
            .web(WebApplicationType.NONE)
            .run(
                Stream.concat(clients, Stream.of("--ratelimit.store=memory", "--ACME_KEY=acme-key"))
                    .toArray(String[]::new));
  }

  @AfterAll
  static void stop() {
    provider.stop(0);
    if (application != null) {
      application.close();
    }
  }

  static Stream<Named<Client>> clients() {
    RestClient rest = application.getBean(RestClient.Builder.class).build();
    RestTemplate template = application.getBean(RestTemplateBuilder.class).build();
    WebClient web = application.getBean(WebClient.Builder.class).build();
    Api api =
        HttpServiceProxyFactory.builderFor(RestClientAdapter.create(rest))
            .build()
            .createClient(Api.class);
    return Stream.of(
            new Client(
                "restclient",
                (url, body) -> rest.post().uri(url).body(body).retrieve().toBodilessEntity()),
            new Client("resttemplate", template::postForLocation),
            new Client(
                "webclient",
                (url, body) ->
                    web.post().uri(url).bodyValue(body).retrieve().toBodilessEntity().block()),
            new Client("interface", api::post))
        .map(client -> Named.of(client.name, client));
  }

  record Client(String name, BiConsumer<URI, Object> post) {}

  @ParameterizedTest
  @MethodSource("clients")
  void aRefusalIsRetriedAnUploadStreamsAndEachAttemptIsChargedOnce(Client client) {
    received.clear();
    URI url = url(client.name);
    client.post.accept(url, "text");
    client.post.accept(
        url, new InputStreamResource(new ByteArrayInputStream("stream".getBytes(UTF_8))));

    assertThatThrownBy(() -> client.post.accept(url, "text"))
        .isInstanceOf(OutboundRateLimitException.class);
    // A body that had been buffered would have a length.
    assertThat(received).hasSize(3).endsWith("chunked");
  }

  private static URI url(String path) {
    return URI.create("http://127.0.0.1:" + provider.getAddress().getPort() + "/" + path);
  }
}
