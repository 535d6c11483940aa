package dev.ratelimit.sample;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.factory.PasswordEncoderFactories;
import org.springframework.security.oauth2.jwt.JwtClaimsSet;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.JwtEncoderParameters;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;
import org.springframework.security.oauth2.jwt.NimbusJwtEncoder;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

/** A form login that answers with a JWT. Nothing here knows of the limiter. */
@Configuration(proxyBeanMethods = false)
class SecurityConfiguration {

  private static final Map<String, String> ORGANISATIONS =
      Map.of(
          "demo@example.com",
          "harbour",
          "colleague@example.com",
          "harbour",
          "rival@example.com",
          "hillside");

  private final SecretKey tokenKey;

  SecurityConfiguration(@Value("${sample.token-key}") String tokenKey) {
    this.tokenKey = new SecretKeySpec(tokenKey.getBytes(UTF_8), "HmacSHA256");
  }

  @Bean
  SecurityFilterChain security(HttpSecurity http) {
    return http.authorizeHttpRequests(
            requests ->
                requests.requestMatchers("/team/**").authenticated().anyRequest().permitAll())
        .formLogin(
            form ->
                form.usernameParameter("email")
                    .successHandler(
                        (request, response, user) -> {
                          response.setContentType(MediaType.TEXT_PLAIN_VALUE);
                          response.getWriter().print(tokenFor(user.getName()));
                        })
                    .failureHandler(
                        (request, response, failure) ->
                            response.setStatus(HttpStatus.UNAUTHORIZED.value())))
        .oauth2ResourceServer(server -> server.jwt(Customizer.withDefaults()))
        // No cookie signs anyone in, so there is no request to forge.
        .sessionManagement(
            sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
        .csrf(csrf -> csrf.disable())
        .build();
  }

  @Bean
  UserDetailsService users() {
    String password = PasswordEncoderFactories.createDelegatingPasswordEncoder().encode("demo");
    return new InMemoryUserDetailsManager(
        ORGANISATIONS.keySet().stream()
            .map(email -> User.withUsername(email).password(password).build())
            .toList());
  }

  @Bean
  JwtDecoder tokens() {
    return NimbusJwtDecoder.withSecretKey(tokenKey).build();
  }

  private String tokenFor(String email) {
    JwtClaimsSet claims =
        JwtClaimsSet.builder()
            .subject(email)
            .claim("org_id", requireNonNull(ORGANISATIONS.get(email)))
            .expiresAt(Instant.now().plus(Duration.ofHours(1)))
            .build();
    return NimbusJwtEncoder.withSecretKey(tokenKey)
        .build()
        .encode(JwtEncoderParameters.from(claims))
        .getTokenValue();
  }
}
