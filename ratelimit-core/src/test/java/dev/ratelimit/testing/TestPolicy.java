package dev.ratelimit.testing;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.LimitParser;
import dev.ratelimit.policy.BanRule;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.StatusMatcher;
import dev.ratelimit.policy.Threshold;
import dev.ratelimit.policy.Tiers;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;

/**
 * Builds a policy for a test. It starts as an exact token bucket that falls back to local counts.
 */
public final class TestPolicy {

  static final Tiers TIERS = new Tiers(List.of("free", "pro"), "free");

  private final String name;
  private final String free;
  private String pro;
  private Consistency consistency = Consistency.EXACT;
  private OnStoreFailure onStoreFailure = OnStoreFailure.LOCAL;
  private StatusMatcher countStatus = StatusMatcher.ALL;
  private boolean shadow;
  private BanRule ban;
  private String warnAt = "80%";
  private Algorithm algorithm = Algorithm.TOKEN_BUCKET;

  private TestPolicy(String name, String limits) {
    this.name = name;
    this.free = limits;
    this.pro = limits;
  }

  public static TestPolicy policy(String name, String limits) {
    return new TestPolicy(name, limits);
  }

  public TestPolicy pro(String limits) {
    pro = limits;
    return this;
  }

  public TestPolicy with(Consistency mode) {
    consistency = mode;
    return this;
  }

  public TestPolicy with(OnStoreFailure mode) {
    onStoreFailure = mode;
    return this;
  }

  public TestPolicy with(Algorithm other) {
    algorithm = other;
    return this;
  }

  public TestPolicy counting(String status) {
    countStatus = new StatusMatcher(List.of(status));
    return this;
  }

  public TestPolicy warnAt(String thresholds) {
    warnAt = thresholds;
    return this;
  }

  public TestPolicy shadow() {
    shadow = true;
    return this;
  }

  /** Bans for an hour, after so many refusals in a minute. */
  public TestPolicy banAfter(int refusals) {
    ban = new BanRule(refusals, Duration.ofMinutes(1), Duration.ofHours(1));
    return this;
  }

  Policy build() {
    LimitParser parser = new LimitParser(algorithm, ZoneOffset.UTC);
    return new Policy(
        name,
        name,
        new Policy.Behavior(
            KeyPart.CALLER,
            algorithm,
            onStoreFailure,
            consistency,
            shadow,
            countStatus,
            ban,
            Threshold.parseAll(warnAt)),
        TIERS,
        tier -> parser.parse(tier.equals("pro") ? pro : free));
  }
}
