package dev.ratelimit.web.login;

import static dev.ratelimit.web.login.Accounts.guesses;
import static dev.ratelimit.web.login.Accounts.signIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.RateLimited;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.Stack;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Logins that are counted by the submitted name. */
@Stack.Both
class UsernameTest {

  private static final String XFF = "X-Forwarded-For";

  @RestController
  static class Exports {
    @GetMapping("/export")
    @RateLimited(policy = "exports")
    String export() {
      return "ok";
    }
  }

  @AutoClose
  private static final App app =
      App.start(
          Operator.WRITABLE
              + """
      ratelimit:
        trusted-proxies: 127.0.0.1
        exempt: 192.0.2.9
        policies:
          plan: { paths: /api/**, limits: 1000/day }
          account: { paths: /**, exclude-paths: [/pair, /export], key: username, limits: 5/day }
          pair: { paths: /pair, key: [ip, username], limits: 2/day, count-status: 401 }
          arrivals: { paths: /api/batch, key: ip, limits: 9000/day }
          exports: { key: username, limits: 1/day }
      """,
          App.FrozenTime.class,
          App.Anything.class,
          Accounts.class,
          Exports.class);

  private final Accounts accounts = app.bean(Accounts.class);

  @BeforeEach
  void refill() {
    app.bean(FakeClock.class).advance(Duration.ofDays(2));
    accounts.checks.set(0);
  }

  @Test
  void theSixthGuessIsRefusedFromAnyAddressInAnySpelling() {
    List<String> names = List.of("ann", "Ann", "ANN", " ann", "aNn\t", "anN");
    assertThat(
            IntStream.range(0, 6)
                .mapToObj(i -> signIn(app, names.get(i), "wrong", XFF, "203.0.113." + i).status()))
        .containsExactly(302, 302, 302, 302, 302, 429);
    assertThat(signIn(app, "ann", "secret").status()).isEqualTo(429);
    assertThat(accounts.checks).hasValue(5);
    assertThat(guesses(app, 1, "bob")).containsExactly(302);
    assertThat(guesses(app, 1, "ann", XFF, "192.0.2.9")).containsExactly(302);
  }

  @Test
  void aSuccessfulLoginClearsTheCount() {
    guesses(app, 4, "ann");
    assertThat(signIn(app, "Ann", "secret").header("Location")).endsWith("/");
    assertThat(guesses(app, 6, "ann")).containsExactly(302, 302, 302, 302, 302, 429);
  }

  @Test
  void formAndBasicShareTheCount() {
    guesses(app, 3, "ann");
    assertThat(app.statuses(3, "/api", App.basic("ANN", "wrong"))).containsExactly(302, 302, 429);
  }

  @Test
  void beingSignedInAsSomeoneElseNeitherClearsNorAvoidsTheCount() {
    String cookie = signIn(app, "eve", "secret").header("Set-Cookie").split(";", 2)[0];
    assertThat(guesses(app, 3, "ann", App.basic("eve", "secret"))).containsOnly(302);
    assertThat(guesses(app, 3, "ann", "Cookie", cookie)).containsExactly(302, 302, 429);
  }

  @Test
  void theNameThatSecurityChecksIsCountedWhenQueryAndBodyDiffer() {
    String request =
        Stack.WEBFLUX
            ? "POST /signin?email=decoy%d email=ann&password=wrong"
            : "POST /signin?email=ann email=decoy%d&password=wrong";
    assertThat(
            IntStream.range(0, 6)
                .mapToObj(i -> app.send(request.formatted(i), Accounts.FORM).status()))
        .containsExactly(302, 302, 302, 302, 302, 429);
  }

  @Test
  void requestsWithoutANameAreNotCounted() {
    assertThat(guesses(app, 7, " ")).containsOnly(302);
    assertThat(app.statuses(7, "POST /other?email=ann&username=ann")).containsOnly(200);
    assertThat(signIn(app, "ann", "wrong").remaining()).isEqualTo(4);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 30})
  void parallelGuessesCannotPassTheLimit(int passwords) {
    assertThat(Concurrently.run(30, 30, i -> signIn(app, "ann", "wrong" + i % passwords).status()))
        .filteredOn(status -> status == 429)
        .hasSize(25);
    assertThat(accounts.checks).hasValue(5);
  }

  @Test
  void aBasicClientIsNotLockedOutByItsOwnParallelRequests() {
    Policy arrivals = app.bean(PolicyRegistry.class).named("arrivals");
    accounts.gate = new CompletableFuture<>();
    CompletableFuture<List<App.Reply>> replies =
        CompletableFuture.supplyAsync(
            () ->
                Concurrently.run(100, 20, i -> app.send("/api/batch", App.basic("ann", "secret"))));
    try {
      await().until(() -> arrivals.total(true) >= 20);
    } finally {
      accounts.gate.complete(null);
    }
    assertThat(replies.join()).extracting(App.Reply::status).containsOnly(200);
    assertThat(replies.join()).extracting(App.Reply::limit).containsOnly(1000L);
  }

  @Test
  void anAddressAndANameCanBeCountedTogether() {
    String[] guess = App.basic("ann", "wrong");
    assertThat(app.statuses(3, "/pair", guess)).containsExactly(302, 302, 429);
    assertThat(app.send("/pair", guess[0], guess[1], XFF, "203.0.113.1").status()).isEqualTo(302);
    assertThat(app.send("/pair", App.basic("bob", "wrong")).status()).isEqualTo(302);
    new Operator(app).reset("pair", "127.0.0.1|ANN");
    assertThat(app.send("/pair", guess).status()).isEqualTo(302);
  }

  @Test
  void theAnswersAreTheSameWhetherOrNotTheAccountExists() {
    for (int i = 0; i < 7; i++) {
      assertThat(shown(signIn(app, "nobody", "wrong")))
          .isEqualTo(shown(signIn(app, "ann", "wrong")));
    }
  }

  @Test
  void anOperatorNamesAnAccountInAnySpellingAndNeverSeesIt() {
    Operator operator = new Operator(app);
    guesses(app, 6, "Carol@example.com");
    assertThat(operator.<Integer>look("account", "CAROL@example.com", "$.limits[0].remaining"))
        .isZero();
    operator.reset("account", "carol@EXAMPLE.com");
    assertThat(signIn(app, "carol@example.com", "wrong").remaining()).isEqualTo(4);
    assertThat(operator.post("account", "{'key': 'CaRoL@example.com', 'limits': '50/day'}").body())
        .doesNotContainIgnoringCase("carol");
    assertThat(signIn(app, "carol@example.com", "wrong").limit()).isEqualTo(50);
    assertThat(app.send("/actuator/ratelimit").body()).doesNotContainIgnoringCase("carol");
  }

  @Test
  void anAnnotationCountsTheNameThatTheRequestSubmitted() {
    assertThat(
            Stream.of("ann", "ANN", "bob")
                .map(name -> app.send("/export", App.basic(name, "secret")).status()))
        .containsExactly(200, 429, 200);
  }

  private static String shown(App.Reply reply) {
    Map<String, List<String>> headers = new TreeMap<>(reply.response().headers().map());
    headers.keySet().removeIf(name -> name.matches("(?i)date|set-cookie"));
    return reply.status() + " " + headers + " " + reply.body();
  }
}
