package dev.ratelimit.outbound;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.OutboundRateLimitException;
import dev.ratelimit.client.OutboundRateLimitFilter;
import dev.ratelimit.client.OutboundRateLimitInterceptor;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.testing.App;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.ByteBufAllocator;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.SequenceInputStream;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.NettyDataBufferFactory;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import org.springframework.web.service.registry.HttpServiceGroup.ClientType;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Each of Spring's HTTP clients, against a provider on loopback. */
@SuppressWarnings("removal")
class HttpClientsTest {

  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final ClientHttpRequestInterceptor OTHER =
      (request, body, execution) -> execution.execute(request, body);

  private static Provider provider;
  private static App app;

  /** Posts a text or a resource, and returns the answer's body. */
  interface Client {
    String apply(URI url, Object body);
  }

  interface Api {
    @PostExchange
    String post(URI url, @RequestBody Object body);
  }

  interface ReactiveApi {
    @PostExchange
    String post(URI url, @RequestBody Object body);
  }

  @Configuration(proxyBeanMethods = false)
  @ImportHttpServices(group = "blocking", types = Api.class)
  @ImportHttpServices(
      group = "reactive",
      types = ReactiveApi.class,
      clientType = ClientType.WEB_CLIENT)
  static class Clients {
    @Bean
    RestTemplate withItsOwnFactory(RestTemplateBuilder builder) {
      RestTemplate template = builder.build();
      template.setRequestFactory(new JdkClientHttpRequestFactory());
      return template;
    }
  }

  @RestController
  static class Calling {
    @GetMapping("/calling")
    String call() {
      return post(rest().build()).apply(url("/quota"), "");
    }
  }

  @BeforeAll
  static void start() {
    provider = new Provider();
    app =
        App.start(
            """
            ratelimit.clients:
              open: { urls: "URL/**", limits: unlimited, max-retries: 2, max-pause: 20ms }
              quota: { urls: "URL/quota", limits: 2/day }
              token: { urls: "URL/token", limits: 1/day, key: "header:Authorization" }
              single: { urls: "URL/single", limits: 1 concurrent, max-wait: 0s }
              slow: { urls: "URL/slow", limits: "1/5min, 2/day", max-wait: 10m }
            """
                .replace("URL", provider.url("")),
            Clients.class,
            Calling.class);
  }

  @AfterAll
  static void stop() {
    app.close();
    provider.close();
  }

  @BeforeEach
  void forget() {
    app.bean(Engine.class).clear();
    provider.reset();
  }

  // These three are in the docs.
  static RestClient payments(OutboundRateLimitInterceptor limits) {
    return RestClient.builder()
        .requestFactory(limits.wrap(new JdkClientHttpRequestFactory()))
        .build();
  }

  static RestTemplate paymentsTemplate(OutboundRateLimitInterceptor limits) {
    return new RestTemplate(limits.wrap(new JdkClientHttpRequestFactory()));
  }

  static WebClient reactivePayments(OutboundRateLimitFilter limits) {
    return WebClient.builder().filter(limits).build();
  }

  static Stream<Named<Client>> streaming() {
    RestClient own = rest().requestFactory(new JdkClientHttpRequestFactory()).build();
    Api api =
        HttpServiceProxyFactory.builderFor(RestClientAdapter.create(rest().build()))
            .build()
            .createClient(Api.class);
    return Stream.of(
        Named.of("RestClient", post(rest().build())),
        Named.of("RestClient with its own factory", post(own)),
        Named.of(
            "RestClient, mutated",
            post(own.mutate().clone().requestFactory(new JdkClientHttpRequestFactory()).build())),
        Named.of("RestTemplate", post(templates().build())),
        Named.of("RestTemplate with its own factory", post(app.bean(RestTemplate.class))),
        Named.of("WebClient", post(web().build())),
        Named.<Client>of("an HTTP interface", api::post),
        Named.<Client>of("a group on RestClient", app.bean(Api.class)::post),
        Named.<Client>of("a group on WebClient", app.bean(ReactiveApi.class)::post),
        Named.of("a wrapped factory by hand", post(payments(interceptor()))),
        Named.of("a template by hand", post(paymentsTemplate(interceptor()))),
        Named.of("the filter by hand", post(reactivePayments(filter()))),
        Named.of("the filter twice", post(web().filter(filter()).build())));
  }

  static Stream<Named<Client>> all() {
    return Stream.concat(
        streaming(),
        Stream.of(
            Named.of("another interceptor", post(rest().requestInterceptor(OTHER).build())),
            Named.of(
                "the interceptor by hand",
                post(
                    RestClient.builder()
                        .requestFactory(new JdkClientHttpRequestFactory())
                        .requestInterceptor(interceptor())
                        .build())),
            Named.of(
                "the interceptor twice", post(templates().interceptors(interceptor()).build()))));
  }

  @ParameterizedTest
  @MethodSource("all")
  void aCallIsChargedOnce(Client client) {
    assertThat(client.apply(url("/quota"), "a")).isEqualTo("ok");
    assertThat(client.apply(url("/quota"), "b")).isEqualTo("ok");

    assertThatThrownBy(() -> client.apply(url("/quota"), "c"))
        .isInstanceOfSatisfying(
            OutboundRateLimitException.class,
            thrown -> assertThat(thrown.client()).isEqualTo("quota"));
    assertThat(provider.bodies).containsExactly("a", "b");
  }

  @ParameterizedTest
  @MethodSource("all")
  void aRefusedRequestIsSentAgainUpToMaxRetries(Client client) {
    provider.answer(429, "Retry-After", "1");
    provider.answer(429);
    assertThat(client.apply(url("/open"), "a")).isEqualTo("ok");
    assertThat(provider.bodies).containsExactly("a", "a", "a");

    Stream.of(429, 429, 429).forEach(provider::answer);
    assertThatThrownBy(() -> client.apply(url("/open"), "b")).hasMessageContaining("429");
    assertThat(provider.bodies).hasSize(6);
  }

  @ParameterizedTest
  @MethodSource("all")
  void aPermitComesBackAfterASuccessAnErrorAndABrokenConnection(Client client) {
    provider.answer(500);
    provider.answer(exchange -> {});
    assertThatThrownBy(() -> client.apply(url("/single"), "a")).hasMessageContaining("500");
    assertThatThrownBy(() -> whenFree(client)).isNotInstanceOf(OutboundRateLimitException.class);
    assertThat(whenFree(client)).isEqualTo("ok");
    assertThat(whenFree(client)).isEqualTo("ok");
  }

  @ParameterizedTest
  @MethodSource("streaming")
  void anUploadStreams(Client client) {
    CompletableFuture<Void> begun = new CompletableFuture<>();
    provider.answer(
        exchange -> {
          int unused = exchange.getRequestBody().read();
          begun.complete(null);
          int rest = exchange.getRequestBody().readAllBytes().length;
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(String.valueOf(rest + 1).getBytes(UTF_8));
        });
    InputStream endsOnceBegun =
        new ByteArrayInputStream(new byte[0]) {
          @Override
          public synchronized int read(byte[] bytes, int offset, int length) {
            begun.orTimeout(PATIENCE.toSeconds(), SECONDS).join();
            return -1;
          }
        };
    InputStream upload =
        new SequenceInputStream(new ByteArrayInputStream(new byte[1_000_000]), endsOnceBegun);

    assertThat(client.apply(url("/open"), new InputStreamResource(upload))).isEqualTo("1000000");
  }

  @ParameterizedTest
  @MethodSource("streaming")
  void aStreamIsNotSentAgain(Client client) {
    provider.answer(429);
    Resource once = new InputStreamResource(new ByteArrayInputStream("a".getBytes(UTF_8)));

    assertThatThrownBy(() -> client.apply(url("/open"), once)).hasMessageContaining("429");
    assertThat(provider.bodies).containsExactly("a");
  }

  @Test
  void aDownloadStreamsAndHoldsItsPermitUntilItIsReadOrClosed() throws Exception {
    RestClient client = rest().requestFactory(new JdkClientHttpRequestFactory()).build();
    for (boolean read : new boolean[] {true, false}) {
      CompletableFuture<Void> end = answerInTwoParts();
      ClientHttpResponse response =
          client.get().uri(url("/single")).exchange((request, answer) -> answer, false);
      assertThat(response.getBody().read()).isEqualTo('a');
      assertPermitIsHeld();

      end.complete(null);
      if (read) {
        assertThat(response.getBody().readAllBytes()).asString(UTF_8).isEqualTo("b");
      } else {
        response.close();
      }
      assertThat(post(client).apply(url("/single"), "")).isEqualTo("ok");
    }
  }

  @Test
  void aReactiveDownloadStreamsAndHoldsItsPermitUntilItEndsOrIsCancelled() {
    for (boolean read : new boolean[] {true, false}) {
      CompletableFuture<Void> end = answerInTwoParts();
      CompletableFuture<byte[]> first = new CompletableFuture<>();
      Flux<byte[]> body =
          web().build().get().uri(url("/single")).retrieve().bodyToFlux(byte[].class);
      Disposable download = body.subscribe(first::complete);
      assertThat(first).succeedsWithin(PATIENCE);
      assertPermitIsHeld();

      if (read) {
        end.complete(null);
      } else {
        download.dispose();
      }
      assertThat(whenFree(post(rest().build()))).isEqualTo("ok");
    }
  }

  @Test
  void theKeyIsReadAfterTheApplicationsOwnInterceptorsAndFilters() {
    for (String token : new String[] {"a", "b"}) {
      Client blocking =
          post(
              rest()
                  .requestInterceptor(
                      (request, body, execution) -> {
                        request.getHeaders().setBearerAuth(token);
                        return execution.execute(request, body);
                      })
                  .build());
      Client reactive =
          post(
              web()
                  .filter(
                      (request, next) ->
                          next.exchange(
                              ClientRequest.from(request)
                                  .headers(headers -> headers.setBearerAuth(token))
                                  .build()))
                  .build());
      assertThat(blocking.apply(url("/token"), "")).isEqualTo("ok");
      assertThatThrownBy(() -> reactive.apply(url("/token"), ""))
          .isInstanceOf(OutboundRateLimitException.class);
    }
  }

  @Test
  void aTemplateThatGetsAnotherFactoryLaterIsStillLimited() {
    RestTemplate template = templates().interceptors(OTHER).build();
    template.setRequestFactory(new JdkClientHttpRequestFactory());
    aCallIsChargedOnce(post(template));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void requestsFromAReplacedFactoryAreAllLimitedAndLaterOnesAreRetried(boolean intercepted) {
    RestTemplate template = (intercepted ? templates().interceptors(OTHER) : templates()).build();
    template.setRequestFactory(new JdkClientHttpRequestFactory());
    Phaser allCreated = new Phaser(10);
    template
        .getClientHttpRequestInitializers()
        .add(0, request -> allCreated.arriveAndAwaitAdvance());
    CompletableFuture<?>[] calls =
        Stream.generate(
                () ->
                    CompletableFuture.runAsync(
                        () -> post(template).apply(url("/quota"), "a"),
                        task -> new Thread(task).start()))
            .limit(10)
            .toArray(CompletableFuture<?>[]::new);
    await().atMost(PATIENCE).until(CompletableFuture.allOf(calls)::isDone);
    assertThat(provider.bodies).hasSize(2);

    allCreated.forceTermination();
    provider.answer(429);
    assertThat(post(template).apply(url("/open"), "b")).isEqualTo("ok");
  }

  @Test
  void aMonoThatGivesItsValueOnceIsSentAgainWithItsContentHeaders() {
    Queue<String> once = new ArrayDeque<>(List.of("abc"));
    provider.answer(429);
    provider.answer(429);
    provider.answer(
        exchange -> {
          provider.bodies.add(exchange.getRequestHeaders().getFirst("Content-Type"));
          provider.bodies.add(exchange.getRequestHeaders().getFirst("Content-Length"));
          exchange.sendResponseHeaders(204, -1);
        });
    web()
        .build()
        .post()
        .uri(url("/open"))
        .body(Mono.fromSupplier(once::poll), String.class)
        .retrieve()
        .toBodilessEntity()
        .block(PATIENCE);

    assertThat(provider.bodies).containsExactly("abc", "abc", "text/plain;charset=UTF-8", "3");
  }

  @Test
  void aBufferThatTheFirstAttemptUsesUpIsSentAgain() {
    DataBuffer buffer =
        new NettyDataBufferFactory(ByteBufAllocator.DEFAULT).allocateBuffer(3).write("abc", UTF_8);
    provider.answer(429);
    web()
        .build()
        .post()
        .uri(url("/open"))
        .body(BodyInserters.fromDataBuffers(Mono.just(buffer)))
        .retrieve()
        .toBodilessEntity()
        .block(PATIENCE);

    assertThat(provider.bodies).containsExactly("abc", "abc");
  }

  @Test
  void aReactiveRequestWithoutABodyIsSentAgain() {
    provider.answer(429);
    web().build().get().uri(url("/open")).retrieve().toBodilessEntity().block(PATIENCE);

    assertThat(provider.bodies).containsExactly("", "");
  }

  @ParameterizedTest
  @CsvSource({"401, 0", "204, -1", "200, -1"})
  void anErrorOrAnEmptyResponseThatIsDroppedHoldsNoPermit(int status, int length) {
    ClientHttpRequestInterceptor again =
        (request, body, execution) -> {
          execution.execute(request, body);
          return execution.execute(request, body);
        };
    ExchangeFilterFunction reactiveAgain =
        (request, next) -> next.exchange(request).flatMap(dropped -> next.exchange(request));
    for (Client client :
        List.of(
            post(rest().requestInterceptor(again).build()),
            post(web().filter(reactiveAgain).build()))) {
      provider.answer(exchange -> exchange.sendResponseHeaders(status, length));
      assertThat(client.apply(url("/single"), "a")).isEqualTo("ok");
      app.bean(Engine.class).clear();
    }
  }

  @Test
  void aReactiveWaitOfFiveMinutesHasNoThreadAndSpendsNothingIfCancelled() {
    WebClient client = web().build();
    post(client).apply(url("/slow"), "");
    // Subscribing returns, so the wait has no thread.
    Disposable waiting = client.get().uri(url("/slow")).retrieve().toBodilessEntity().subscribe();
    assertThat(meters().get("ratelimit.client.waiting").gauge().value()).isEqualTo(1);

    waiting.dispose();
    assertThat(meters().get("ratelimit.client.waiting").gauge().value()).isZero();
    // Had it spent anything, the day's quota would refuse the next call at once.
    Disposable next = client.get().uri(url("/slow")).retrieve().toBodilessEntity().subscribe();
    assertThat(next.isDisposed()).isFalse();
    next.dispose();
    assertThat(provider.arrivals).hasSize(1);
  }

  @Test
  void anInterruptEndsABlockingWait() {
    Client client = post(rest().build());
    client.apply(url("/slow"), "");
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> client.apply(url("/slow"), ""))
        .hasCauseInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void aCallThatIsNotSentIsNo429ForOurOwnCaller() {
    assertThat(app.statuses(3, "/calling")).containsExactly(200, 200, 500);
  }

  @Test
  void waitsPausesAndRetriesHaveMeters() {
    MeterRegistry meters = meters();
    var sent = meters.get("ratelimit.client.waits").tags("client", "open", "outcome", "sent");
    var paused = meters.get("ratelimit.client.pauses").tags("client", "open", "cause", "backoff");
    var retried = meters.get("ratelimit.client.retries").tag("client", "open");
    long sentBefore = sent.timer().count();
    long pausedBefore = paused.timer().count();
    double retriedBefore = retried.counter().count();
    provider.answer(429);
    post(rest().build()).apply(url("/open"), "");

    assertThat(sent.timer().count()).isEqualTo(sentBefore + 2);
    assertThat(paused.timer().count()).isEqualTo(pausedBefore + 1);
    assertThat(retried.counter().count()).isEqualTo(retriedBefore + 1);
  }

  private static CompletableFuture<Void> answerInTwoParts() {
    CompletableFuture<Void> end = new CompletableFuture<>();
    provider.answer(
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write('a');
          exchange.getResponseBody().flush();
          end.orTimeout(PATIENCE.toSeconds(), SECONDS).join();
          exchange.getResponseBody().write('b');
        });
    return end;
  }

  private static void assertPermitIsHeld() {
    assertThatThrownBy(() -> post(rest().build()).apply(url("/single"), ""))
        .isInstanceOf(OutboundRateLimitException.class);
  }

  /** A reactive call's permit comes back just after its subscriber has the body. */
  private static String whenFree(Client client) {
    return await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .ignoreException(OutboundRateLimitException.class)
        .until(() -> client.apply(url("/single"), "a"), body -> true);
  }

  private static Client post(RestClient client) {
    return (url, body) -> client.post().uri(url).body(body).retrieve().body(String.class);
  }

  private static Client post(RestTemplate template) {
    return (url, body) -> template.postForObject(url, body, String.class);
  }

  private static Client post(WebClient client) {
    return (url, body) ->
        client.post().uri(url).bodyValue(body).retrieve().bodyToMono(String.class).block(PATIENCE);
  }

  private static URI url(String path) {
    return URI.create(provider.url(path));
  }

  private static RestClient.Builder rest() {
    return app.bean(RestClient.Builder.class);
  }

  private static RestTemplateBuilder templates() {
    return app.bean(RestTemplateBuilder.class);
  }

  private static WebClient.Builder web() {
    return app.bean(WebClient.Builder.class);
  }

  private static OutboundRateLimitInterceptor interceptor() {
    return app.bean(OutboundRateLimitInterceptor.class);
  }

  private static OutboundRateLimitFilter filter() {
    return app.bean(OutboundRateLimitFilter.class);
  }

  private static MeterRegistry meters() {
    return app.bean(MeterRegistry.class);
  }
}
