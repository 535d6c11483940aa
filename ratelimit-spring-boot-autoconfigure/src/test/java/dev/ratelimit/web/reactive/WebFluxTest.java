package dev.ratelimit.web.reactive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.EventLoops;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Stack;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What only WebFlux has: publishers, event loops and cancellation. On real Redis. */
@Stack.WebFluxOnly
class WebFluxTest {

  private static final String SETTINGS =
      """
      logging.level.org.springframework: 'off'
      ratelimit:
        redis.clock: application
        tiers.free: 24/day
        api-keys: { acme.key: acme-key, other.key: other-key }
        policies:
          plan: { paths: /api/**, count-status: 2xx }
          path: { paths: /held/**, key: global, limits: 1 concurrent }
          method: { key: global, limits: 1 concurrent }
          form: { paths: /form, key: "param:user", limits: 1/day }
          login: { key: "param:user", limits: 1/day }
          trial: { paths: /trial, key: "param:user", limits: 1/day, shadow: true }
      """;
  private static final String[] ACME = {"X-API-Key", "acme-key"};
  private static final String[] FORM = {"Content-Type", "application/x-www-form-urlencoded"};

  static class Mail {
    @RateLimited("2/day")
    Mono<String> send() {
      return Mono.just("sent");
    }

    @RateLimited
    void look() {}

    @RateLimited(cost = 5)
    void search() {}

    @RateLimited("1/day")
    String sendNow() {
      return "sent";
    }
  }

  private static final String[] MULTIPART = {"Content-Type", "multipart/form-data; boundary=b"};

  record Login(String user) {}

  static class Outcomes implements ObservationHandler<Observation.Context> {
    final Queue<String> seen = new ConcurrentLinkedQueue<>();

    @Override
    public boolean supportsContext(Observation.Context context) {
      return true;
    }

    @Override
    public void onStop(Observation.Context context) {
      seen.add(context.getHighCardinalityKeyValues().toString());
    }
  }

  @RestController
  static class Api {
    private final BlockingQueue<CompletableFuture<String>> started = new LinkedBlockingQueue<>();
    private final Mail mail;
    private final ReactiveRateLimiter limiter;

    Api(Mail mail, ReactiveRateLimiter limiter) {
      this.mail = mail;
      this.limiter = limiter;
    }

    @GetMapping({"/api/mono", "/mono"})
    @RateLimited(cost = 10)
    Mono<String> mono() {
      return Mono.just(Thread.currentThread().getName());
    }

    @GetMapping("/api/flux")
    @RateLimited(costExpression = "#size")
    Flux<String> flux(@RequestParam int size) {
      return Flux.just(Thread.currentThread().getName());
    }

    @GetMapping("/api/thread")
    String thread() {
      return Thread.currentThread().getName();
    }

    @PostMapping("/api/plain")
    @RateLimited(costExpression = "#body.length()")
    String plain(@RequestBody String body) {
      return mail.sendNow();
    }

    @GetMapping("/api/mail")
    Mono<String> mail() {
      return Mono.delay(Duration.ofMillis(1)).then(mail.send());
    }

    @GetMapping("/api/mail-now")
    String mailNow() {
      return mail.sendNow();
    }

    @GetMapping("/api/mail-elsewhere")
    Mono<String> mailElsewhere() {
      return Mono.fromCallable(mail::sendNow).subscribeOn(Schedulers.boundedElastic());
    }

    @GetMapping("/api/export")
    Mono<String> export(ServerWebExchange exchange) {
      exchange.getResponse().getHeaders().set("Content-Disposition", "attachment");
      exchange.getResponse().getHeaders().set("Set-Cookie", "kept=1");
      return mail.send();
    }

    @GetMapping("/api/settled")
    Mono<String> afterPayment() {
      return limiter.settleRequest("plan", 7).thenReturn("ok");
    }

    @GetMapping("/api/missing")
    Mono<String> missing() {
      return Mono.error(new ResponseStatusException(HttpStatus.NOT_FOUND));
    }

    @GetMapping({"/held/mono", "/api/held"})
    @RateLimited(policy = "method")
    Mono<String> held() {
      return Mono.fromFuture(this::start);
    }

    @GetMapping("/held/entity")
    @RateLimited(policy = "method")
    Mono<ResponseEntity<Flux<String>>> entity() {
      return Mono.just(ResponseEntity.ok(Mono.fromFuture(this::start).flux()));
    }

    @GetMapping("/held/future")
    @RateLimited(policy = "method")
    CompletableFuture<String> future() {
      return start();
    }

    @PostMapping({"/form", "/trial", "/echo"})
    Mono<Void> form(ServerWebExchange exchange) {
      return exchange.getResponse().writeWith(exchange.getRequest().getBody());
    }

    @PostMapping("/sign-in")
    @RateLimited(policy = "login")
    Mono<String> signIn(Login login) {
      return Mono.just(login.user());
    }

    @PostMapping("/reset")
    @RateLimited(policy = "login")
    Mono<String> reset(ServerWebExchange exchange) {
      return exchange.getFormData().map(fields -> fields.getFirst("user"));
    }

    @GetMapping("/held/error")
    Mono<Void> streamedError(ServerWebExchange exchange) {
      exchange.getResponse().setStatusCode(HttpStatus.CONFLICT);
      return exchange
          .getResponse()
          .writeWith(
              Flux.just("first")
                  .concatWith(Mono.defer(() -> Mono.fromFuture(start())))
                  .map(text -> exchange.getResponse().bufferFactory().wrap(text.getBytes(UTF_8))));
    }

    @GetMapping("/held/late")
    @RateLimited(cost = 1)
    void late() {
      start().join();
      mail.look();
      mail.search();
      mail.search();
      mail.sendNow();
    }

    @GetMapping("/sleep")
    void sleep() throws InterruptedException {
      Thread.sleep(1);
    }

    CompletableFuture<String> nextStarted() throws InterruptedException {
      return started.poll(30, TimeUnit.SECONDS);
    }

    private CompletableFuture<String> start() {
      CompletableFuture<String> work = new CompletableFuture<>();
      started.add(work);
      return work;
    }
  }

  @AutoClose
  private static final App app =
      App.onRedis(SETTINGS, App.FrozenTime.class, Api.class, Mail.class, Outcomes.class);

  @BeforeEach
  void refill() {
    app.bean(FakeClock.class).advance(Duration.ofDays(2));
  }

  @AfterEach
  void noLoopBlockedAndEveryPermitIsBack() {
    EventLoops.assertNeverBlocked();
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> isFree("path") && isFree("method"));
  }

  @Test
  void blockHoundIsWatching() {
    app.send("/sleep");
    assertThatThrownBy(EventLoops::assertNeverBlocked).hasMessageContaining("sleep");
  }

  @ParameterizedTest
  @CsvSource({"/api/thread, 1", "/api/mono, 10", "/mono, 10", "/api/flux?size=7, 7"})
  void aRequestPaysOnceAndStaysOnTheServersThreads(String path, long cost) {
    App.Reply reply = app.send(path, ACME);
    assertThat(reply.remaining()).isEqualTo(24 - cost);
    // Spring Security moves to "parallel". A request stays there if Redis answers before it looks.
    assertThat(reply.body()).containsPattern("^(webflux-http|parallel)-");
    assertThat(planUsed()).isEqualTo(cost);
  }

  @Test
  void aPlainMethodIsChargedByItsBodyAndItsServicesPerCaller() {
    assertThat(app.statuses(2, "POST /api/plain 12345", ACME)).containsExactly(200, 429);
    assertThat(planUsed()).isEqualTo(5);
    assertThat(app.send("POST /api/plain 1", "X-API-Key", "other-key").status()).isEqualTo(200);
  }

  @Test
  void aServiceOnAnotherThreadIsChargedToTheCallerAndItsRefusalRefundsThePlan() {
    assertThat(app.statuses(3, "/api/mail", ACME)).containsExactly(200, 200, 429);
    assertThat(planUsed()).isEqualTo(2);
    assertThat(app.send("/api/mail", App.basic("ann", "secret")).status()).isEqualTo(200);
  }

  @Test
  void aClientThatHangsUpIsStillTheCallerOfWhatFollowsAndPaysOnce() throws Exception {
    CompletableFuture<String> work;
    try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.uri("/").getPort())) {
      client
          .getOutputStream()
          .write(
              "GET /held/late HTTP/1.1\r\nHost: x\r\nX-API-Key: acme-key\r\n\r\n".getBytes(UTF_8));
      work = app.bean(Api.class).nextStarted();
    }
    await().atMost(Duration.ofSeconds(30)).until(() -> isFree("path"));
    Policy sendNow = app.bean(PolicyRegistry.class).withHandle("WebFluxTest.Mail.sendNow");

    work.complete("go on");

    await()
        .until(
            () ->
                app.bean(Engine.class)
                    .admin()
                    .isInUse(sendNow, new LimitKey(LimitKey.Kind.CALLER, "acme")));
    assertThat(planUsed()).isEqualTo(5);
  }

  @Test
  void anErrorThatIsStreamedHoldsItsPermit() throws InterruptedException {
    CompletableFuture<App.Reply> reply =
        CompletableFuture.supplyAsync(() -> app.send("/held/error"));
    CompletableFuture<String> rest = app.bean(Api.class).nextStarted();

    assertThat(app.send("/held/other").status()).isEqualTo(429);

    rest.complete("last");
    assertThat(reply.join().status()).isEqualTo(409);
  }

  @Test
  void aQueryCannotStandInForAFormsField() {
    assertThat(app.send("POST /form?user=decoy user=victim", FORM).status()).isEqualTo(400);
    assertThat(app.statuses(2, "POST /form?user=same user=same", FORM)).containsExactly(200, 429);
  }

  @ParameterizedTest
  @CsvSource({"/form, ''", "/sign-in, ''", "/form, '; filename=\"f\"'"})
  void aMultipartFieldIsAKeyToo(String path, String file) {
    Function<String, String> body =
        user ->
            " --b\r\nContent-Disposition: form-data; name=\"user\"%s\r\n\r\n%s\r\n--b--\r\n"
                .formatted(file, user);

    assertThat(app.send("POST " + path + "?user=decoy" + body.apply("a"), MULTIPART).status())
        .isEqualTo(400);
    String[] wildcard = {"Content-Type", "multipart/*; boundary=b"};
    assertThat(app.send("POST " + path + "?user=decoy" + body.apply("a"), wildcard).status())
        .isEqualTo(400);
    assertThat(app.statuses(2, "POST " + path + body.apply("a"), MULTIPART))
        .containsExactly(200, 429);
    assertThat(app.send("POST " + path + body.apply("b"), MULTIPART).body())
        .isEqualTo(path.equals("/form") ? body.apply("b").substring(1) : "b");
  }

  @Test
  void anAnnotationWaitsForAFormThatComesAfterItsHeaders() throws Exception {
    assertThat(postAfterContinue("/reset?user=decoy", "user=a")).contains("400");
    assertThat(postAfterContinue("/reset", "user=a")).contains("200");
    assertThat(postAfterContinue("/reset", "user=a")).contains("429");
    assertThat(postAfterContinue("/reset", "user=b")).contains("200");
  }

  @Test
  void onlyAnEnforcedPolicyTurnsAwayAFormThatItCannotBeSureOf() {
    Map.of("user=other", 400, "{\"a\":\"100%\"}", 400, "pad=" + "0123456789".repeat(100_000), 413)
        .forEach(
            (body, status) -> {
              assertThat(app.send("POST /trial?user=a " + body, FORM).body()).isEqualTo(body);
              assertThat(app.send("POST /echo " + body, FORM).body()).isEqualTo(body);
              assertThat(app.send("POST /form?user=a " + body, FORM).status()).isEqualTo(status);
            });
  }

  @Test
  void aPlainServiceIsNotLetBlockAnEventLoop() {
    assertThat(app.send("/api/mail-now").status()).isEqualTo(500);
    assertThatThrownBy(
            () ->
                Mono.fromCallable(app.bean(Mail.class)::sendNow)
                    .subscribeOn(Schedulers.parallel())
                    .block())
        .hasMessageContainingAll("would block an event loop", "Mail.sendNow");
  }

  @Test
  void withContextPropagationAPlainServiceKnowsItsCaller() {
    Hooks.enableAutomaticContextPropagation();
    try {
      assertThat(app.statuses(2, "/api/mail-elsewhere", ACME)).containsExactly(200, 429);
      assertThat(app.send("/api/mail-elsewhere").status()).isEqualTo(200);
      assertThat(app.statuses(2, "POST /api/plain 1", "X-API-Key", "other-key"))
          .containsExactly(200, 429);
    } finally {
      Hooks.disableAutomaticContextPropagation();
    }
  }

  @Test
  void aRefusalReplacesAResponseThatHasBeenBegun() {
    app.statuses(2, "/api/export");
    App.Reply refused = app.send("/api/export");
    assertThat(refused.status()).isEqualTo(429);
    assertThat(refused.header("Content-Disposition")).isNull();
    assertThat(refused.header("Set-Cookie")).isEqualTo("kept=1");
  }

  @Test
  void aChainSettlesItsRequest() {
    assertThat(app.send("/api/settled", ACME).remaining()).isEqualTo(17);
  }

  @Test
  void anErrorIsRefundedByTheStatusThatItBecomes() {
    assertThat(app.send("/api/missing", ACME).status()).isEqualTo(404);
    assertThat(planUsed()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"mono, false", "mono, true", "entity, false", "future, false", "future, true"})
  void permitsAreHeldUntilTheWorkEnds(String path, boolean fails) throws InterruptedException {
    CompletableFuture<App.Reply> first =
        CompletableFuture.supplyAsync(
            () -> app.send("/held/" + path), task -> new Thread(task).start());
    CompletableFuture<String> work = app.bean(Api.class).nextStarted();
    assertThat(List.of(isFree("path"), isFree("method"))).containsOnly(false);
    assertThat(app.send("/held/" + path).status()).isEqualTo(429);
    assertThat(
            fails ? work.completeExceptionally(new IllegalStateException()) : work.complete("done"))
        .isTrue();
    assertThat(first.join().status()).isEqualTo(fails ? 500 : 200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/held/mono", "/held/entity", "/api/held"})
  void aClientThatLeavesReleasesItsPermitsButStaysCharged(String path) throws Exception {
    try (Socket client = app.open(path, ACME)) {
      assertThat(app.bean(Api.class).nextStarted()).isNotDone();
      assertThat(isFree("method")).isFalse();
    }
    noLoopBlockedAndEveryPermitIsBack();
    assertThat(planUsed()).isEqualTo(path.startsWith("/api") ? 1 : 0);
  }

  @Test
  void aFormFieldIsAKeyAndTheBodyCanStillBeRead() {
    assertThat(app.send("POST /form user=a&note=x%26y", FORM).body())
        .isEqualTo("user=a&note=x%26y");
    assertThat(app.send("POST /form user=a", FORM).status()).isEqualTo(429);
    assertThat(app.send("POST /form user=b", FORM).status()).isEqualTo(200);
    assertThat(app.send("POST /form user=%zz", FORM).status()).isEqualTo(400);
    assertThat(app.statuses(2, "POST /sign-in user=a", FORM)).containsExactly(200, 429);
    assertThat(app.send("POST /sign-in user=b", FORM).body()).isEqualTo("b");
  }

  @Test
  void mockRequestsAreLimitedToo() {
    WebTestClient client =
        WebTestClient.bindToApplicationContext(app.context())
            .configureClient()
            .responseTimeout(Duration.ofSeconds(30))
            .build();
    Stream.of(200, 200, 429)
        .forEach(
            status -> client.get().uri("/api/mono").exchange().expectStatus().isEqualTo(status));
  }

  @Test
  void theRequestsObservationHasThePolicyAndTheOutcome() {
    Queue<String> seen = app.bean(Outcomes.class).seen;
    seen.clear();
    app.statuses(3, "/mono");
    for (String outcome : List.of("allowed", "rejected")) {
      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(
              () ->
                  assertThat(seen)
                      .anyMatch(values -> values.matches(".*/mono.*" + outcome + ".*plan.*")));
    }
  }

  /** Sends the body only once the server asks for it, and returns the status line. */
  private static String postAfterContinue(String path, String body) throws IOException {
    try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.uri("/").getPort())) {
      client.setSoTimeout(30_000);
      BufferedReader in = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
      client
          .getOutputStream()
          .write(
              "POST %s HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\n%s: %s\r\nContent-Length: %d\r\n\r\n"
                  .formatted(path, FORM[0], FORM[1], body.length())
                  .getBytes(UTF_8));
      assertThat(in.readLine()).contains("100");
      client.getOutputStream().write(body.getBytes(UTF_8));
      return in.lines().filter(line -> line.startsWith("HTTP/")).findFirst().orElseThrow();
    }
  }

  private static long planUsed() {
    return 24 - app.limiter().tryAcquire("plan", "acme", 0).remaining();
  }

  private static boolean isFree(String policy) {
    return app.limiter().peek(policy, "anyone").allowed();
  }
}
