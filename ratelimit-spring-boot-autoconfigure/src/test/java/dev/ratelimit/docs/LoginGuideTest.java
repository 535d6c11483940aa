package dev.ratelimit.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitAdmin;
import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Operator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Follows docs/guides/logins.md. */
class LoginGuideTest {

  private static final String[] FORM = {"Content-Type", "application/x-www-form-urlencoded"};
  private static final String[] JSON = {"Content-Type", "application/json"};

  static class Accounts {
    final List<String> mailed = new ArrayList<>();

    Optional<String> signIn(String email, String password) {
      return Optional.ofNullable(email).filter(known -> "secret".equals(password));
    }

    void sendResetLink(String email) {
      mailed.add(email);
    }
  }

  @RestController
  static class AccountController {
    private final Accounts accounts;

    AccountController(Accounts accounts) {
      this.accounts = accounts;
    }

    record Login(String email, String password) {}

    @PostMapping("/session")
    @RateLimited(policy = "json-account", key = "#login.email?.strip()?.toLowerCase()")
    ResponseEntity<String> signIn(@RequestBody Login login) {
      return accounts
          .signIn(login.email(), login.password())
          .map(ResponseEntity::ok)
          .orElseGet(() -> ResponseEntity.status(HttpStatus.UNAUTHORIZED).build());
    }

    @PostMapping("/password-reset")
    @RateLimited(value = "3/hour", key = "#email.strip().toLowerCase()")
    ResponseEntity<Void> resetPassword(@RequestParam String email) {
      accounts.sendResetLink(email);
      return ResponseEntity.accepted().build();
    }
  }

  @AutoClose
  private static final App app =
      App.start(
          GuideText.of("guides/logins.md").settings() + Operator.WRITABLE,
          App.FrozenTime.class,
          App.Anything.class,
          Accounts.class,
          AccountController.class);

  private final RateLimitAdmin admin = app.bean(RateLimitAdmin.class);

  @BeforeEach
  void refill() {
    app.bean(FakeClock.class).advance(Duration.ofDays(1));
  }

  @Test
  void theSixthWrongPasswordIsRefusedAndSoIsTheRightOne() {
    assertThat(IntStream.range(0, 6).mapToObj(i -> basic("wrong").status()))
        .containsExactly(401, 401, 401, 401, 401, 429);
    assertThat(basic("secret").header("Retry-After")).isEqualTo("900");
    assertThat(app.send("POST /login username=ann@example.com&password=secret", FORM).status())
        .isEqualTo(429);
  }

  @Test
  void anAddressMayFailTwentyTimes() {
    for (int i = 0; i < 20; i++) {
      assertThat(app.send("POST /login password=wrong&username=user" + i, FORM).status())
          .isEqualTo(302);
    }
    assertThat(app.send("POST /login password=wrong&username=ann", FORM).status()).isEqualTo(429);
    assertThat(json("ann@example.com", "wrong")).isEqualTo(429);
  }

  @Test
  void aJsonLoginCountsOnlyFailures() {
    assertThat(json("ann@example.com", "secret")).isEqualTo(200);
    assertThat(IntStream.range(0, 6).mapToObj(i -> json("Ann@example.com", "wrong")))
        .containsExactly(401, 401, 401, 401, 401, 429);
    assertThat(json("ann@example.com", "secret")).isEqualTo(429);
    assertThat(app.send("POST /session {}", JSON).status()).isEqualTo(401);
  }

  @Test
  void aMailboxGetsThreeResetLinksAtOnceAndThenOneEveryTwentyMinutes() {
    assertThat(app.statuses(3, "POST /password-reset email=ann@example.com", FORM))
        .containsOnly(202);
    assertThat(app.send("POST /password-reset email=ANN@example.com", FORM).header("Retry-After"))
        .isEqualTo("1200");
    assertThat(app.bean(Accounts.class).mailed).hasSize(3);
  }

  @Test
  void codeUnlocksAnAccount() {
    String email = "Ann@example.com";
    for (int i = 0; i < 5; i++) {
      basic("wrong");
      json(email, "wrong");
    }
    assertThat(List.of(basic("secret").status(), json(email, "secret"))).containsOnly(429);

    admin.reset("account", email);
    admin.reset("json-account", "value:" + email.strip().toLowerCase(Locale.ROOT));

    assertThat(List.of(basic("secret").status(), json(email, "secret"))).containsOnly(200);
  }

  @Test
  void anOperatorUnlocksAnAccount() {
    IntStream.range(0, 5).forEach(i -> basic("wrong"));
    assertThat(basic("secret").status()).isEqualTo(429);

    app.send("DELETE /actuator/ratelimit/account?key=ann@example.com");

    assertThat(basic("secret").status()).isEqualTo(200);
  }

  @Test
  void theNameMayBeWrittenAsAUsersKey() {
    IntStream.range(0, 5).forEach(i -> basic("wrong"));

    admin.reset("account", "user:Ann@example.com");

    assertThat(basic("secret").status()).isEqualTo(200);
  }

  private static App.Reply basic(String password) {
    String[] credentials = App.basic("ann@example.com", password);
    return app.send("/", credentials[0], credentials[1], "Accept", "*/*");
  }

  private static int json(String email, String password) {
    return app.send(
            "POST /session {\"email\": \"%s\", \"password\": \"%s\"}".formatted(email, password),
            JSON)
        .status();
  }
}
