package dev.ratelimit;

import java.util.List;

/**
 * Reads usage, and changes what callers get while the application runs. Inject it; it is
 * thread-safe. It is the Java twin of the Actuator endpoint, and each change reaches every node.
 *
 * <p>A {@code key} is a caller's id, or any key as the endpoint takes it, such as {@code
 * user:alice} or an address. A tier is not stored, so with a key it is the last that this node
 * knows, or else the default. Pass a {@link Caller} where that matters, as it does for an invoice.
 *
 * <p>The methods block. An unknown policy or tier, and limits that are not valid, are an {@link
 * IllegalArgumentException}. If Redis fails, a change throws an {@link IllegalStateException}, and
 * may or may not have been made.
 */
public interface RateLimitAdmin {

  /** Returns what a caller has used under each policy that counts them. It spends nothing. */
  Usage usage(Caller caller);

  /** As {@link #usage(Caller)}. */
  Usage usage(String key);

  /**
   * Makes a caller's allowance under a policy whole, and lifts a ban. A quota's closed period
   * stays.
   */
  void reset(String policy, Caller caller);

  /** As {@link #reset(String, Caller)}. */
  void reset(String policy, String key);

  /** Gives a key other limits, or another tier, under a policy. */
  void override(String policy, String key, LimitOverride override);

  /** Removes a key's overrides under a policy. Returns false if it had none. */
  boolean removeOverride(String policy, String key);

  /** Returns all overrides that have not ended. */
  List<ActiveOverride> overrides();

  /**
   * Makes every node ask the resolvers again about a caller's API keys and contract. In a
   * transaction it does so after the commit. It does not throw if Redis fails: other nodes are then
   * told when it is back.
   */
  void refresh(String callerId);

  /**
   * An override that is in force, or that returns when a temporary one ends.
   *
   * @param policy the policy that it applies under
   * @param key whom it is for, such as {@code caller:acme}
   * @param override what it gives, with the time that is left
   */
  record ActiveOverride(String policy, String key, LimitOverride override) {}
}
