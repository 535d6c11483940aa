package dev.ratelimit;

import java.time.Duration;

/**
 * The events that the limiter publishes through Spring. To receive one, declare it as the parameter
 * of an {@code EventListener} method. Events are delivered in order, on a single thread that
 * belongs to the limiter.
 *
 * <p>Keys are written as in the Actuator endpoint, such as {@code caller:acme}. Values that may be
 * secret are masked.
 */
public sealed interface RateLimitEvent {

  /**
   * This node has refused a request. The event is published only if this node refused no request
   * for that key in the previous minute.
   *
   * @param policy the policy that refused
   * @param key the key that was refused
   * @param tier the key's tier
   */
  record RefusalsBegan(String policy, String key, String tier) implements RateLimitEvent {}

  /**
   * A key has reached a {@code warn-at} threshold of a quota. Only one node publishes the event,
   * once for each threshold and period.
   *
   * @param policy the policy that holds the quota
   * @param key the key that the quota belongs to
   * @param tier the key's tier
   * @param limit the quota's allowance
   * @param remaining what is left of the allowance
   * @param resetAfter how long until the quota resets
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

    /** Creates an event for the default threshold of 80%. */
    public QuotaNearlyUsed(
        String policy, String key, String tier, long limit, long remaining, Duration resetAfter) {
      this(policy, key, tier, limit, remaining, resetAfter, 80);
    }
  }

  /**
   * This node has banned a key. The ban applies on every node.
   *
   * @param policy the policy whose ban rule was triggered
   * @param key the key that was banned
   * @param duration how long the ban lasts
   */
  record Banned(String policy, String key, Duration duration) implements RateLimitEvent {}

  /**
   * An outage has begun: this node cannot get decisions from Redis, so each policy's {@code
   * on-store-failure} applies.
   *
   * @param cause the kind of failure, with the same values as the {@code cause} tag of {@code
   *     ratelimit.store.failures}
   * @param message what went wrong
   */
  record StoreLost(String cause, String message) implements RateLimitEvent {}

  /**
   * An outage has ended: this node gets decisions from Redis again.
   *
   * @param outage how long the outage lasted
   */
  record StoreBack(Duration outage) implements RateLimitEvent {}
}
