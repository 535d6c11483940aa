package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Stack;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.Bean;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;

/** Users behind one address, signed in by a form, by HTTP Basic and by signed tokens. */
@Stack.Both
class SignedInUsersTest {
  private static final RSAKey ISSUER = newKey();

  static class Tokens {
    @Bean
    JwtDecoder decoder() throws JOSEException {
      return NimbusJwtDecoder.withPublicKey(ISSUER.toRSAPublicKey()).build();
    }
  }

  @AutoClose
  private static final App app =
      App.start(
          """
      spring.security.oauth2.resourceserver.jwt: { authorities-claim-name: roles, authority-prefix: TIER_ }
      ratelimit:
        tiers: { anonymous: 1/day, free: 2/day, pro: 50/day }
        tier-claim: plan
        policies:
          plan.paths: /api/**
          guesses: { paths: /guarded, key: ip, limits: 2/day, count-status: 401 }
      """,
          App.FrozenTime.class,
          App.Anything.class,
          Tokens.class);

  @BeforeEach
  void refill() {
    app.bean(FakeClock.class).advance(Duration.ofDays(2));
  }

  @Test
  void aUserHasOneAllowanceHoweverItSignsIn() throws JOSEException {
    assertThat(app.send("/api", session("ann")).remaining()).isEqualTo(1);
    assertThat(app.send("/api", App.basic("ann", "secret")).remaining()).isZero();
    assertThat(app.send("/api", session("ann")).status()).isEqualTo(429);
    assertThat(app.send("/api", bearer(ISSUER, "ann", "plan", "free")).status()).isEqualTo(429);
    assertThat(app.send("/api", session("bob")).remaining()).isEqualTo(1);
    assertThat(app.send("/api").status()).isEqualTo(200);
  }

  @Test
  void aSessionCarriesTheTierOfItsAuthority() {
    assertThat(app.send("/api", session("pro-ann")).limit()).isEqualTo(50);
  }

  static Stream<Arguments> claims() {
    return Stream.of(
        Arguments.of("plan", "Pro", 50),
        Arguments.of("plan", List.of("beta", 7, "PRO", "free"), 50),
        Arguments.of("roles", List.of("ADMIN", "PRO"), 50),
        Arguments.of("plan", "gold", 2),
        Arguments.of("plan", List.of(), 2),
        Arguments.of("plan", Map.of("pro", true), 2),
        Arguments.of("tier", "pro", 2));
  }

  @ParameterizedTest
  @MethodSource("claims")
  void aTokenGivesItsTierByAClaimOrAnAuthority(String claim, Object value, long limit)
      throws JOSEException {
    assertThat(app.send("/api", bearer(ISSUER, "ann", claim, value)).limit()).isEqualTo(limit);
  }

  @Test
  void wrongCredentialsSpendTheAddressAndNotTheirVictim() throws JOSEException {
    String[] forged = bearer(newKey(), "ann", "plan", "pro");
    String[] guessed = App.basic("ann", "wrong");
    assertThat(
            Stream.of(forged, guessed, forged, guessed)
                .map(wrong -> app.send("/guarded", wrong).status()))
        .containsExactly(401, 401, 429, 429);
    assertThat(Stream.of(forged, guessed).map(wrong -> app.send("/api", wrong).status()))
        .containsOnly(401);
    assertThat(app.send("/api", App.basic("ann", "secret")).remaining()).isEqualTo(1);
  }

  private static String[] session(String user) {
    String cookie =
        app.send(
                "POST /login username=" + user + "&password=secret",
                "Content-Type",
                "application/x-www-form-urlencoded")
            .header("Set-Cookie");
    return new String[] {"Cookie", cookie.substring(0, cookie.indexOf(';'))};
  }

  private static String[] bearer(RSAKey key, String user, String claim, Object value)
      throws JOSEException {
    SignedJWT token =
        new SignedJWT(
            new JWSHeader(JWSAlgorithm.RS256),
            new JWTClaimsSet.Builder().subject(user).claim(claim, value).build());
    token.sign(new RSASSASigner(key));
    return new String[] {"Authorization", "Bearer " + token.serialize()};
  }

  private static RSAKey newKey() {
    try {
      return new RSAKeyGenerator(2048).generate();
    } catch (JOSEException e) {
      throw new IllegalStateException(e);
    }
  }
}
