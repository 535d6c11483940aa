package dev.ratelimit.web.login;

import static dev.ratelimit.web.login.Accounts.guesses;
import static dev.ratelimit.web.login.Accounts.signIn;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.RedisServer;
import dev.ratelimit.testing.Stack;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What logins leave in Redis and in memory. */
@Stack.Both
class LoginStoreTest {

  private static final String SETTINGS =
      "ratelimit.policies.account: { paths: /**, key: username, limits: 3/day }\n";

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aSuccessClearsTheCountForEveryNodeAndDuringAnOutage(CapturedOutput log) {
    try (RedisServer redis = RedisServer.process();
        App one = App.onRedis(redis.port(), "shop", SETTINGS, Accounts.class);
        App other = App.onRedis(redis.port(), "shop", SETTINGS, Accounts.class)) {
      guesses(one, 2, "carol");
      assertThat(redis.commands().keys("*")).isNotEmpty().noneMatch(key -> key.contains("carol"));
      signIn(other, "carol", "secret");
      assertThat(guesses(one, 4, "carol")).containsExactly(302, 302, 302, 429);

      guesses(one, 2, "dave");
      redis.stop();
      assertThat(signIn(one, "dave", "secret").header("Location")).endsWith("/");
      assertThat(guesses(one, 4, "dave")).containsExactly(302, 302, 302, 429);
      assertThat(log.getAll()).doesNotContain("carol", "dave");
    }
  }

  @Test
  void successesDuringAnOutageAreNotChargedAfterIt() {
    try (RedisServer redis = RedisServer.process();
        App app = App.onRedis(redis.port(), "shop", SETTINGS, Accounts.class, App.Anything.class)) {
      redis.stop();
      assertThat(app.statuses(10, "/api", App.basic("ann", "secret"))).containsOnly(200);
      guesses(app, 1, "ann");
      redis.start();
      Meters.of(app).awaitReplay();
      assertThat(guesses(app, 3, "ann")).containsExactly(302, 302, 429);
    }
  }

  @Test
  void aFloodOfInventedNamesIsBoundedAndFreesNoAccount() {
    try (App app = App.start(SETTINGS + "ratelimit.memory.max-size: 16KB", Accounts.class)) {
      assertThat(guesses(app, 50, "ann")).filteredOn(status -> status == 302).hasSize(3);
      Concurrently.run(400, 4, i -> signIn(app, "nobody" + i + "x".repeat(2_000), "wrong"));
      assertThat(Meters.of(app).gauge("ratelimit.memory.size")).isLessThanOrEqualTo(16_384);
      assertThat(Meters.of(app).dropped("count")).isPositive();
      assertThat(guesses(app, 1, "ann")).containsExactly(429);
    }
  }
}
