package dev.ratelimit.web.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.support.Futures;
import dev.ratelimit.testing.App;
import java.net.URLEncoder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.userdetails.UsernameNotFoundException;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.LoginUrlAuthenticationEntryPoint;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.authentication.RedirectServerAuthenticationEntryPoint;
import org.springframework.security.web.server.authentication.ServerAuthenticationConverter;
import org.springframework.security.web.server.authentication.ServerFormLoginAuthenticationConverter;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Mono;

/**
 * A form login at /signin with the field email, and Basic. Both redirect when they fail. Every name
 * but those that start with "nobody" has the password "secret".
 */
@Import({Accounts.OnServlets.class, Accounts.OnWebFlux.class})
class Accounts {

  static final String[] FORM = {"Content-Type", "application/x-www-form-urlencoded"};

  final AtomicInteger checks = new AtomicInteger();

  /** Checks of passwords wait for it. */
  volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);

  static App.Reply signIn(App app, String name, String password, String... headers) {
    return app.send(
        "POST /signin email=" + URLEncoder.encode(name, UTF_8) + "&password=" + password,
        StringUtils.concatenateStringArrays(FORM, headers));
  }

  static List<Integer> guesses(App app, int times, String name, String... headers) {
    return IntStream.range(0, times)
        .mapToObj(i -> signIn(app, name, "wrong", headers).status())
        .toList();
  }

  private CompletableFuture<Authentication> check(Authentication submitted) {
    checks.incrementAndGet();
    return gate.thenApply(
        open -> {
          if (submitted.getName().startsWith("nobody")) {
            throw new UsernameNotFoundException("No such user");
          } else if (!"secret".equals(submitted.getCredentials())) {
            throw new BadCredentialsException("Wrong password");
          }
          return UsernamePasswordAuthenticationToken.authenticated(
              submitted.getName(), null, List.of());
        });
  }

  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
  static class OnServlets {
    @Bean
    @Order(0)
    SecurityFilterChain signInChain(HttpSecurity http, Accounts accounts) {
      return http.securityMatcher("/**")
          .authenticationManager(submitted -> Futures.await(accounts.check(submitted)))
          .csrf(csrf -> csrf.disable())
          .httpBasic(
              basic ->
                  basic.authenticationEntryPoint(new LoginUrlAuthenticationEntryPoint("/signin")))
          .formLogin(
              form ->
                  form.loginPage("/signin")
                      .usernameParameter("email")
                      .failureHandler(
                          (request, response, failure) -> response.sendRedirect("/sorry")))
          .build();
    }
  }

  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
  static class OnWebFlux {
    @Bean
    @Order(0)
    SecurityWebFilterChain reactiveSignInChain(ServerHttpSecurity http, Accounts accounts) {
      SecurityWebFilterChain chain =
          http.authenticationManager(submitted -> Mono.fromFuture(accounts.check(submitted)))
              .csrf(csrf -> csrf.disable())
              .httpBasic(
                  basic ->
                      basic.authenticationEntryPoint(
                          new RedirectServerAuthenticationEntryPoint("/signin")))
              .formLogin(form -> form.loginPage("/signin"))
              .build();
      chain
          .getWebFilters()
          .toStream()
          .flatMap(filter -> Fields.read(filter, ServerAuthenticationConverter.class).stream())
          .filter(ServerFormLoginAuthenticationConverter.class::isInstance)
          .forEach(
              form ->
                  ((ServerFormLoginAuthenticationConverter) form).setUsernameParameter("email"));
      return chain;
    }
  }
}
