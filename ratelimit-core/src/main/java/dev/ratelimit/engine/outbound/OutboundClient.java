package dev.ratelimit.engine.outbound;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.Limits;
import dev.ratelimit.policy.BanRule;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.KeyPart;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.StatusMatcher;
import dev.ratelimit.policy.Threshold;
import dev.ratelimit.policy.Tiers;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.Names;
import dev.ratelimit.support.Sha256;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code ratelimit.clients}.
 *
 * @param policy holds its counts. It is in no registry, so no request or annotation can name it
 */
public record OutboundClient(
    String name, Policy policy, Duration maxWait, Duration maxPause, int maxRetries) {

  private static final Tiers ONE_TIER = new Tiers(List.of("default"), "default");

  /**
   * A pause is stored as a ban, which every decision reads in the same call as the counts. The rule
   * never fires, since no refusal of a waiting call is final. Its duration is part of the key.
   */
  private static final BanRule PAUSE = new BanRule(1, Duration.ofHours(1), Duration.ofHours(1));

  /**
   * Creates a client.
   *
   * @param limits from {@link ProviderLimits}
   * @param key {@link KeyPart#GLOBAL}, or headers
   */
  public static OutboundClient of(
      String name,
      Limits limits,
      List<KeyPart> key,
      Duration maxWait,
      Duration maxPause,
      int maxRetries) {
    Policy.Behavior behavior =
        new Policy.Behavior(
            key,
            Algorithm.LEAKY_BUCKET,
            OnStoreFailure.SHARE,
            Consistency.EXACT,
            false,
            StatusMatcher.ALL,
            PAUSE,
            List.of(Threshold.DEFAULT));
    Policy policy =
        new Policy(
            "client:" + name,
            "client:" + Names.canonical(name),
            behavior,
            ONE_TIER,
            tier -> limits);
    return new OutboundClient(name, policy, maxWait, maxPause, maxRetries);
  }

  /**
   * A header may be a credential, so only its digest is kept. Requests without it share a count.
   */
  Charge charge(Function<String, @Nullable String> requestHeaders) {
    StringBuilder digests = new StringBuilder();
    for (KeyPart part : policy.behavior().key()) {
      String value = part.kind() == KeyPart.Kind.HEADER ? requestHeaders.apply(part.name()) : null;
      digests.append(value == null ? "-" : Sha256.hex(value));
    }
    return policy.charge(
        new LimitKey(LimitKey.Kind.VALUE, digests.toString()), ONE_TIER.defaultTier(), 1);
  }
}
