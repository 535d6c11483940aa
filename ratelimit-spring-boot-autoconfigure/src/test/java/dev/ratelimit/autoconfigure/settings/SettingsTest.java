package dev.ratelimit.autoconfigure.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Contexts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.ConfigDataApplicationContextInitializer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.mock.env.MockEnvironment;

class SettingsTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          tiers.pro=2,000/min                       | ratelimit.tiers.pro = '2,000/min'. A comma separates
          tiers.pro=100                             | ratelimit.tiers.pro = '100'. '100' is not a limit
          tiers.pro=                                | ratelimit.tiers.pro = ''. Give from 1
          policies.a.limits=100/fortnight           | ratelimit.policies.a.limits = '100/fortnight'
          policies.a.limts=1/s                      | ratelimit.policies.a.limts = '1/s'. There is no such setting. Did you mean 'limits'?
          teirs.pro=1/s                             | Did you mean 'tiers'?
          redis.host=localhost                      | under ratelimit.redis are [key-prefix, sharded, spread-global, timeout, clock, sync-interval]
          policies.plan.costs[0].price=2            | ratelimit.policies.plan.costs[0].price
          policies.a=1/s                            | nested settings are [paths,
          policies.a.paths=/a                       | ratelimit.policies.a.limits. The policy has no limits
          policies.a.tiers.por=1/s                  | ratelimit.policies.a.tiers.por = 'por'. This tier is not defined
          policies.plan.tiers.free=1/s              | Move them to ratelimit.tiers
          default-tier=gold                         | ratelimit.default-tier = 'gold'. This tier is not defined
          api-keys.a.key=k; api-keys.a.tier=gold    | ratelimit.api-keys.a.tier = 'gold'. This tier is not defined
          policies.plan.paths=api/**                | ratelimit.policies.plan.paths = 'api/**'. Write a path
          policies.plan.paths=FETCH /a              | 'FETCH' is not a method
          policies.plan.paths=/a/{id                | ratelimit.policies.plan.paths = '/a/{id'
          policies.plan.key=cookie:a                | ratelimit.policies.plan.key = 'cookie:a'. Use caller
          policies.plan.key=path:id                 | None of the paths has that variable
          policies.plan.costs[0].cost=2             | costs[0].paths. List the requests
          policies.plan.costs[0].paths=/a; policies.plan.costs[0].cost=1.5 | costs[0].cost = '1.5'. Use a whole number
          policies.plan.on-store-failure=open       | 'open'. Use one of [local, allow, deny, share]
          store=jdbc                                | 'jdbc'. Use one of [redis, memory]
          store=redis                               | no RedisConnectionFactory
          enabled=flase                             | 'flase'. Use true or false
          policies.a.limits=10001/s; policies.a.algorithm=sliding-window-log | at most 10000
          policies.plan.count-status=401, 4x        | count-status = '4x'. Use statuses
          policies.plan.ban.after=3                 | ban.within. Give a time
          policies.plan.ban.after=0                 | ban.after = '0'
          policies.plan.ban.after=3; policies.plan.ban.within=60 | ban.within = '60'
          zone=Berlin                               | 'Berlin'. Use a zone's id
          redis.key-prefix=${UNSET_PREFIX}          | Set the variable
          redis.timeout=0                           | from 1ms
          redis.timeout=soon                        | 'soon'. Use a time
          trusted-proxies=10.0.0.0/33               | '10.0.0.0/33'. Write an address
          exempt=10.0.0.0/33                        | ratelimit.exempt = '10.0.0.0/33'. Write an address
          exempt=user:                              | Put a name after the colon
          headers=draft                             | ratelimit.headers = 'draft'. Use x-ratelimit, github
          headers=                                  | ratelimit.headers = ''. Use x-ratelimit, github
          headers=x-ratelimit, GitHub               | different meanings. Keep one
          headers=none, ietf                        | Use none alone
          blocked=${UNSET_LIST}                     | Set the variable
          """)
  void aWrongSettingStopsStartUpWithItsNameValueAndFix(String settings, String message) {
    assertThat(Contexts.startUpError(with("tiers.free=1/s; " + settings))).contains(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          api-keys.a.key=${UNSET_s3cret}                  | placeholder has no value
          api-keys.a.key=                                 | blank
          api-keys.a.key=s3cret; api-keys.b.key=s3cret    | same key as
          api-keys.a.kye=s3cret                           | Did you mean 'key'
          api-keys.a=s3cret                               | nested settings are [key, sha256, tier, billing-anchor]
          api-keys.s3cret=pro                             | api-keys.<id>
          api-keys.a.sha256=s3cret                        | 64 hex digits
          api-keys.a.key=s3cret; api-keys.a.sha256=s3cret | either key or sha256
          api-key.a.key=s3cret                            | Did you mean 'api-keys'
          """)
  void anErrorAboutAnApiKeyDoesNotPrintIt(String settings, String message) {
    assertThat(Contexts.startUpError(with("tiers.free=1/s; " + settings)))
        .contains(message)
        .doesNotContain("s3cret");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tiers.free=1/s; tiers.pro=2/s; policies.p.limits=7/s; policies.p.tiers.Pro=9/s | PRO | 9
          tiers.free=1/s; tiers.pro=2/s; policies.p.limits=7/s; policies.p.tiers.free=3/s | pro | 7
          tiers.free=1/s; tiers.pro=2/s; policies.p.tiers.free=3/s                       | pro | 3
          tiers.basic=1/s; policies.p.limits=7/s; policies.p.tiers.basic=3/s             | odd | 3
          tiers.a=1/s; tiers.b=2/s; default-tier=B; policies.p.tiers.b=4/s               |     | 4
          policies.p.limits=7/s; policies.p.tiers.pro=9/s                                |     | 7
          policies.p.limits=7/s; policies.p.tiers.pro-plus=9/s                           | PRO_PLUS | 9
          """)
  void aTierGetsItsOwnLimitsElseThePolicysElseTheDefaultTiers(
      String settings, String tier, long limit) {
    with(settings)
        .run(
            context ->
                assertThat(
                        context
                            .getBean(RateLimiter.class)
                            .tryAcquire("p", new Caller("a", tier))
                            .limit())
                    .isEqualTo(limit));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "10.0.0",
        "10.0.*.*",
        "10.0.0.x",
        "10.0.0.256",
        "10/8",
        "10.",
        "1O.0.0.1",
        "10.0.0.1-10.0.0.9",
        "10.0.0.1 10.0.0.2",
        "10.0.0.1:80",
        "10.0.0.7/255.0.255.0",
        "ip:10.0.0.1",
        "2001:db8",
        "2001:db8::/129",
        "2001:db8::g",
        "[::1]",
        "*",
        "localhost"
      })
  void aMistypedAddressDoesNotBecomeAnId(String entry) {
    assertThat(Contexts.startUpError(with("blocked=" + entry)))
        .contains("ratelimit.blocked = '" + entry + "'", "10.0.0.0/8", "caller:");
  }

  @ParameterizedTest
  @CsvSource({
    "12345, 12345",
    "a.b@example.org, a.b@example.org",
    "org:42, org:42",
    "123e4567-e89b-12d3-a456-426614174000, 123e4567-e89b-12d3-a456-426614174000",
    "caller:10.0.0, 10.0.0",
    "caller:user:7, user:7"
  })
  void anIdMayHaveAnyShape(String entry, String id) {
    with("tiers.free=1/s; blocked=" + entry)
        .run(
            context ->
                assertThat(context.getBean(RateLimiter.class).tryAcquire("plan", id).outcome())
                    .isEqualTo(Decision.Outcome.BLOCKED));
  }

  @Test
  void severalTiersWithoutFreeNeedADefault() {
    assertThat(Contexts.startUpError(with("tiers.a=1/s; tiers.b=2/s")))
        .contains("ratelimit.default-tier", "[a, b]");
  }

  @Test
  void environmentVariablesOverrideAFile() {
    MockEnvironment environment =
        new MockEnvironment()
            .withProperty("ratelimit.tiers.Free", "1/min")
            .withProperty("ratelimit.policies.big-reports.limits", "1/min")
            .withProperty("ratelimit.api-keys.big-corp.tier", "free ")
            .withProperty("ratelimit.api-key-header", "X-Key ")
            .withProperty("ratelimit.zone", "Europe/Berlin ");
    Map<String, Object> variables =
        Map.of(
            "RATELIMIT_TIERS_FREE", "50/min",
            "RATELIMIT_POLICIES_BIGREPORTS_LIMITS", "2/min,9/day",
            "RATELIMIT_APIKEYS_BIGCORP_KEY", "k",
            "RATELIMIT_SERVICE_HOST", "set by Kubernetes");
    environment
        .getPropertySources()
        .addFirst(new SystemEnvironmentPropertySource("systemEnvironment", variables));
    Settings settings = Settings.read(environment);
    assertThat(settings.policies().all())
        .extracting(policy -> policy.name() + " " + policy.allowance(null).limits().text())
        .containsExactly("plan 50/min", "big-reports 2/min, 9/day");
    assertThat(settings.apiKeys().values()).containsExactly(new Caller("big-corp", "free"));
  }

  @ParameterizedTest
  @CsvSource({
    "a.properties, ratelimit.tiers.free=50/min, ratelimit.store=memory",
    "a.yml, ratelimit:, '  tiers.free: 50/min'"
  })
  void aFileWithABomAndCrlfIsRead(String name, String first, String second, @TempDir Path directory)
      throws IOException {
    Path file =
        Files.writeString(directory.resolve(name), "\uFEFF" + first + "\r\n" + second + "\r\n");
    Contexts.with("spring.config.location=" + file.toUri())
        .withInitializer(new ConfigDataApplicationContextInitializer())
        .run(
            context ->
                assertThat(context.getBean(RateLimiter.class).tryAcquire("plan", "a").limit())
                    .isEqualTo(50));
  }

  @Test
  void wrongCallsFromCodeAreErrors() {
    with("tiers.free=1/s")
        .run(
            context -> {
              RateLimiter limiter = context.getBean(RateLimiter.class);
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> limiter.tryAcquire("plan", "a", -1))
                  .withMessageContaining("negative");
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> limiter.tryAcquire("pln", "a"))
                  .withMessageContaining("[plan]");
              assertThatIllegalArgumentException()
                  .isThrownBy(() -> limiter.tryAcquire("plan", " "))
                  .withMessageContaining("blank");
            });
  }

  @Test
  void everySettingHasMetadataForIdes() throws IOException {
    Path classes = Path.of("target/classes/META-INF/spring-configuration-metadata.json");
    List<String> described =
        com.jayway.jsonpath.JsonPath.read(
            Files.readString(classes), "$.properties[?(@.description)].name");
    SettingNames.of(RateLimitProperties.class)
        .forEach(
            (name, type) -> {
              Stream<String> below =
                  type.toClass().isRecord()
                      ? SettingNames.of(type.toClass()).keySet().stream().map(child -> "." + child)
                      : Stream.of("");
              assertThat(described)
                  .containsAll(below.map(child -> "ratelimit." + name + child).toList());
            });
  }

  private static ApplicationContextRunner with(String settings) {
    return Contexts.with(
        Arrays.stream(settings.split("; ", -1))
            .map(setting -> "ratelimit." + setting)
            .toArray(String[]::new));
  }
}
