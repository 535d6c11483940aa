package dev.ratelimit.web.login;

import static dev.ratelimit.web.login.Accounts.guesses;
import static dev.ratelimit.web.login.Accounts.signIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.userdetails.UsernameNotFoundException;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.UsernamePasswordAuthenticationFilter;

/** What count-status makes of a login's redirect. */
@Stack.Both
class RejectedLoginTest {

  @Test
  void theSixthWrongPasswordOnTheDefaultFormIsRefused() {
    try (App app =
        App.start(
            """
        ratelimit.policies.login:
          paths: POST /login
          key: ip
          limits: 5/15min
          algorithm: sliding-window-log
          count-status: 401
          ban: { after: 20, within: 1m, duration: 15m }
          on-store-failure: deny
        """)) {
      List<Integer> statuses =
          app.statuses(30, "POST /login username=ann&password=wrong", Accounts.FORM);
      assertThat(statuses.subList(0, 5)).containsOnly(302);
      assertThat(statuses.subList(5, 30)).containsOnly(429);
    }
  }

  @Test
  void aRejectionCountsWhateverItsHandlerAnswersAndASuccessDoesNot() {
    try (App app =
        App.start(
            "ratelimit.policies.login: { paths: /**, key: ip, limits: 3/day, count-status: 401 }",
            Accounts.class)) {
      assertThat(guesses(app, 1, "ann")).containsExactly(302);
      for (int i = 0; i < 5; i++) {
        assertThat(signIn(app, "ann", "secret").status()).isEqualTo(302);
        await().until(() -> remaining(app) == 2);
      }
      assertThat(app.statuses(3, "/api", App.basic("ann", "wrong"))).containsExactly(302, 302, 429);
    }
  }

  static class OwnLogin {
    @Bean
    @Order(0)
    SecurityFilterChain ownLoginChain(HttpSecurity http) {
      UsernamePasswordAuthenticationFilter own =
          new UsernamePasswordAuthenticationFilter() {
            private AuthenticationManager manager =
                submitted -> {
                  throw new UsernameNotFoundException("No such user");
                };

            @Override
            public Authentication attemptAuthentication(
                HttpServletRequest request, HttpServletResponse response) {
              return manager.authenticate(
                  UsernamePasswordAuthenticationToken.unauthenticated(
                      request.getHeader("X-Name"), "guess"));
            }
          };
      return http.securityMatcher("/login")
          .csrf(csrf -> csrf.disable())
          .addFilterAt(own, UsernamePasswordAuthenticationFilter.class)
          .build();
    }
  }

  @Test
  @Stack.ServletOnly
  void anApplicationsOwnLoginFilterIsCounted() {
    try (App app =
        App.start(
            "ratelimit.policies.account: { paths: /**, key: username, limits: 2/day }",
            OwnLogin.class)) {
      assertThat(app.statuses(3, "POST /login", "X-Name", "ann"))
          .doesNotContain(200)
          .containsOnlyOnce(429)
          .endsWith(429);
    }
  }

  private static long remaining(App app) {
    return app.send("/missing").remaining() + 1;
  }
}
