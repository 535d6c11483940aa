package dev.ratelimit;

import java.time.Duration;

/**
 * What the limiter publishes as Spring events; take any of these as the parameter of an {@code
 * EventListener} method. They come in order, on one thread of the limiter's own.
 *
 * <p>A key is named as in the Actuator endpoint, such as {@code caller:acme}, with secrets masked.
 */
public sealed interface RateLimitEvent {

  /**
   * This node has refused a key that it had not refused for a minute.
   *
   * @param policy the policy that refused
   * @param key whom it refused
   * @param tier the key's tier
   */
  record RefusalsBegan(String policy, String key, String tier) implements RateLimitEvent {}

  /**
   * A key has reached a {@code warn-at} threshold of a calendar quota. One node of the fleet says
   * so, once for each threshold and period.
   *
   * @param policy the policy that holds the quota
   * @param key whose quota it is
   * @param tier the key's tier
   * @param limit the whole quota
   * @param remaining what is left of it
   * @param resetAfter how long until it is whole again
   * @param threshold the threshold in percent, such as 80
   */
  record QuotaNearlyUsed(
      String policy,
      String key,
      String tier,
      long limit,
      long remaining,
      Duration resetAfter,
      double threshold)
      implements RateLimitEvent {

    /** Creates the event of the default threshold, 80%. */
    public QuotaNearlyUsed(
        String policy, String key, String tier, long limit, long remaining, Duration resetAfter) {
      this(policy, key, tier, limit, remaining, resetAfter, 80);
    }
  }

  /**
   * This node has banned a key, for the whole fleet.
   *
   * @param policy the policy that the key is banned of
   * @param key whom it banned
   * @param duration how long the ban lasts
   */
  record Banned(String policy, String key, Duration duration) implements RateLimitEvent {}

  /**
   * Redis has stopped counting for this node, and the failure policies are in force.
   *
   * @param cause as the {@code cause} tag of {@code ratelimit.store.failures}
   * @param message what went wrong
   */
  record StoreLost(String cause, String message) implements RateLimitEvent {}

  /**
   * Redis is counting again for this node.
   *
   * @param outage how long it did not
   */
  record StoreBack(Duration outage) implements RateLimitEvent {}
}
