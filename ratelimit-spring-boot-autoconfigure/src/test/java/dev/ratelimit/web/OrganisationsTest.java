package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.Stack;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.Bean;
import org.springframework.security.oauth2.jwt.BadJwtException;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Keys from a verified token. */
@Stack.Both
class OrganisationsTest {

  private static final Map<String, Jwt> ISSUED = new ConcurrentHashMap<>();

  @RestController
  static class Issuer {
    @Bean
    JwtDecoder decoder() {
      return token ->
          Optional.ofNullable(ISSUED.get(token))
              .orElseThrow(() -> new BadJwtException("Not issued here"));
    }

    @GetMapping("/export")
    @RateLimited(policy = "exports")
    void export() {}
  }

  @AutoClose
  private static final App app =
      App.start(
          Operator.WRITABLE
              + """
      ratelimit.policies:
        organisation:
          paths: /api/**
          key: claim:org_id
          limits: 3/day
        member:
          paths: /api/**
          key: user
          limits: 2/day
        plain: { paths: /plain, key: "claim:org_id", limits: 1/day }
        url:
          paths: /url
          key: claim:https://example.com/org
          limits: 1/day
        nested: { paths: /nested, key: "claim:org.id ignore-case", limits: 1/day }
        exports:
          key: [claim:org_id, user]
          limits: 1/day
      """,
          App.FrozenTime.class,
          App.Anything.class,
          Issuer.class);

  @BeforeEach
  void refill() {
    app.bean(FakeClock.class).advance(Duration.ofDays(2));
  }

  @Test
  void eachUserHasALimitInsideTheOrganisations() {
    assertThat(app.statuses(3, "/api", token("ann", "org_id", "acme")))
        .containsExactly(200, 200, 429);
    assertThat(app.statuses(2, "/api", token("bob", "org_id", "acme"))).containsExactly(200, 429);
    assertThat(app.statuses(1, "/api", token("eve", "org_id", "other"))).containsExactly(200);

    Operator operator = new Operator(app);
    assertThat(operator.<Integer>look("member", "bob", "$.limits[0].remaining")).isEqualTo(1);
    operator.reset("organisation", "acme");
    assertThat(app.statuses(2, "/api", token("bob", "org_id", "acme"))).containsExactly(200, 429);
  }

  static Stream<Arguments> sameOrganisation() {
    return Stream.of(
        Arguments.of("/plain", "org_id", 42L, "42"),
        Arguments.of("/plain", "org_id", 42.0, 42),
        Arguments.of("/plain", "org_id", List.of("acme", "other"), "acme"),
        Arguments.of("/url", "https://example.com/org", "acme", "acme"),
        Arguments.of("/nested", "org", Map.of("id", "acme"), Map.of("id", "ACME")));
  }

  @ParameterizedTest
  @MethodSource("sameOrganisation")
  void aClaimMayBeANumberAListOrNested(String path, String claim, Object one, Object other) {
    assertThat(app.send(path, token("ann", claim, one)).status()).isEqualTo(200);
    assertThat(app.send(path, token("bob", claim, other)).status()).isEqualTo(429);
  }

  @Test
  void withoutTheClaimEachUserOrAddressIsCountedAlone() {
    Stream.of(
            token("acme", "org_id", List.of()),
            token("bob", "org_id", " "),
            token("eve", "other", "acme"),
            token("ann", "org_id", "acme"),
            App.basic("dave", "secret"),
            new String[0])
        .forEach(
            headers -> assertThat(app.statuses(2, "/plain", headers)).containsExactly(200, 429));
  }

  @Test
  void anAnnotationCountsByTheTokenToo() {
    assertThat(app.statuses(2, "/export", token("ann", "org_id", "acme")))
        .containsExactly(200, 429);
    assertThat(app.statuses(1, "/export", token("ann", "org_id", "other"))).containsExactly(200);
  }

  private static String[] token(String user, String claim, Object value) {
    String id = UUID.randomUUID().toString();
    ISSUED.put(
        id,
        Jwt.withTokenValue(id).header("alg", "RS256").subject(user).claim(claim, value).build());
    return new String[] {"Authorization", "Bearer " + id};
  }
}
