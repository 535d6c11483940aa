package dev.ratelimit;

import java.util.List;

/**
 * Reads usage, resets counts and sets overrides while the application runs. It offers the Actuator
 * endpoint's operations to Java code, and each change reaches every node. Inject it as a bean; it
 * is thread-safe.
 *
 * <p>A {@code key} is a caller's id, or any other key that the endpoint accepts, such as {@code
 * user:alice} or an IP address. Tiers are not stored with the counts. A method that takes a key
 * therefore uses the last tier that this node has seen for it, or else the default tier. Pass a
 * {@link Caller} when the tier matters, for example for an invoice.
 *
 * <p>All methods block. An unknown policy, an unknown tier or invalid limits cause an {@link
 * IllegalArgumentException}. If Redis fails during a change, the method throws an {@link
 * IllegalStateException}, and the change may or may not have been made.
 */
public interface RateLimitAdmin {

  /** Returns a caller's usage under each policy that counts them. Nothing is charged. */
  Usage usage(Caller caller);

  /** Same as {@link #usage(Caller)}, for a key. */
  Usage usage(String key);

  /**
   * Restores a caller's full allowance under a policy, and lifts any ban. A quota's total for its
   * previous period is kept.
   */
  void reset(String policy, Caller caller);

  /** Same as {@link #reset(String, Caller)}, for a key. */
  void reset(String policy, String key);

  /** Replaces a key's limits or tier under a policy. */
  void override(String policy, String key, LimitOverride override);

  /** Removes a key's overrides under a policy. Returns false if it had none. */
  boolean removeOverride(String policy, String key);

  /** Returns all overrides that have not expired. */
  List<ActiveOverride> overrides();

  /**
   * Makes every node discard its cached API keys and contract for a caller, so that it calls the
   * resolvers again. Inside a transaction, this happens after the commit. If Redis is down, the
   * method does not throw, and the other nodes are notified when Redis is back.
   */
  void refresh(String callerId);

  /**
   * An override that is in force, or a permanent one that applies again when a temporary one
   * expires.
   *
   * @param policy the policy that it applies under
   * @param key the key that it applies to, such as {@code caller:acme}
   * @param override the override, whose {@code ttl} is the time that is left
   */
  record ActiveOverride(String policy, String key, LimitOverride override) {}
}
