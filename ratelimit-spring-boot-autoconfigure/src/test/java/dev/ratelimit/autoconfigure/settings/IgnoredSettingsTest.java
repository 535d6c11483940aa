package dev.ratelimit.autoconfigure.settings;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.Contexts;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

@ExtendWith(OutputCaptureExtension.class)
class IgnoredSettingsTest {

  @ParameterizedTest
  @CsvSource({
    "RATELIMIT_TIER_FREE, RATELIMIT_TIERS_FREE",
    "RATELIMIT_TEIRS_FREE, RATELIMIT_TIERS_FREE",
    "RATE_LIMIT_TIERS_FREE, RATELIMIT_TIERS_FREE",
    "RATELIMIT_REDIS_TIMOUT, RATELIMIT_REDIS_TIMEOUT",
    "RATELIMIT_TRUSTED_PROXY, RATELIMIT_TRUSTEDPROXIES",
    "RATELIMIT_APIKEY_ACME_KEY, RATELIMIT_APIKEYS_ACME_KEY",
    "RATELIMIT_POLICY_MY_LOGIN_LIMITS, RATELIMIT_POLICIES_MYLOGIN_LIMITS",
    "RATELIMIT_POLICY_LOGIN_COSTS_0_PATH, RATELIMIT_POLICIES_LOGIN_COSTS_0_PATHS"
  })
  void aMisspeltVariableGetsAWarningWithTheRightNameAndNoValue(
      String written, String right, CapturedOutput log) {
    start(Map.of(written, "s3cret"));
    assertThat(log.getAll())
        .containsOnlyOnce(written + " is ignored")
        .contains("Did you mean " + right + "?")
        .doesNotContain("s3cret");
  }

  @Test
  void aVariableThatIsLikeNoSettingGetsAWarningWithoutAGuess(CapturedOutput log) {
    start(Map.of("RATELIMIT_QUUX", "1"));
    assertThat(log.getAll()).contains("RATELIMIT_QUUX is ignored").doesNotContain("Did you mean");
  }

  @Test
  void rightNamesPlaceholdersAndKubernetesVariablesGetNoWarning(CapturedOutput log) {
    start(
        Map.of(
            "RATELIMIT_ENABLED", "true",
            "RATELIMIT_TIERS_FREE", "50/min",
            "RATELIMIT_REDIS_KEY_PREFIX", "shop",
            "RATELIMIT_EXEMPT_0", "10.0.0.1",
            "RATELIMIT_EXEMPT_1", "10.0.0.2",
            "RATELIMIT_ACME", "key",
            "RATELIMIT_PORT", "tcp://10.0.0.1:80",
            "RATELIMIT_PORT_80_TCP_ADDR", "10.0.0.1",
            "RATELIMIT_REDIS_SERVICE_HOST", "10.0.0.1",
            "RATE_LIMIT_OF_THE_APPLICATION", "1"),
        "ratelimit.api-keys.acme.key=${RATELIMIT_ACME}");
    assertThat(log.getAll()).doesNotContain("is ignored");
  }

  @Test
  void aMisspeltSystemPropertyGetsAWarning(CapturedOutput log) {
    Contexts.with()
        .withSystemProperties("ratelimit.tier.free=50/min")
        .run(context -> assertThat(context).hasNotFailed());
    assertThat(log.getAll())
        .contains("ratelimit.tier.free is ignored", "Did you mean ratelimit.tiers.free?");
  }

  @Test
  void anApplicationsOwnSettingsUnderAnotherSpellingOfOurPrefixDoNotStopIt(CapturedOutput log) {
    start(
        Map.of(),
        "rate-limit.requests-per-minute=5",
        "rateLimit.capacity=5",
        "rate-limit.tier.free=5/min");
    assertThat(log.getAll())
        .doesNotContain("requests-per-minute")
        .contains("Did you mean ratelimit.tiers.free?");
  }

  private static void start(Map<String, Object> variables, String... settings) {
    String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
    Contexts.with(settings)
        .withInitializer(
            context ->
                context
                    .getEnvironment()
                    .getPropertySources()
                    .replace(name, new SystemEnvironmentPropertySource(name, variables)))
        .run(context -> assertThat(context).hasNotFailed());
  }
}
