package dev.ratelimit.web.login;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@Stack.Both
class OwnLoginTest {

  @RestController
  static class Api {
    @PostMapping("/session")
    String signIn() {
      throw new BadCredentialsException("Wrong password");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ip", "param:email"})
  void aControllersRejectionCountsAlsoWhenSecurityAnswersWithARedirect(String key) {
    String policy =
        "ratelimit.policies.account: { paths: POST /session, key: '%s', limits: 2/hour, count-status: 401 }";
    try (App app = App.start(policy.formatted(key), Api.class)) {
      assertThat(app.statuses(3, "POST /session?email=a", "Accept", "text/html"))
          .containsExactly(302, 302, 429);
    }
  }
}
