package dev.ratelimit;

/**
 * The result of {@link RateLimiter#acquire}. It holds the policy's concurrency permits until it is
 * closed, and lets you replace an estimated cost with the true one. It is thread-safe. If the
 * request was refused, it holds nothing, and {@link #settle} and {@link #close} do nothing.
 *
 * <pre>{@code
 * try (Permit permit = rateLimiter.acquire("model-tokens", caller, estimate)) {
 *   if (permit.allowed()) {
 *     permit.settle(model.complete(prompt).tokens());
 *   }
 * }
 * }</pre>
 */
public interface Permit extends AutoCloseable {

  /** Returns the decision that was made when this permit was acquired. */
  Decision decision();

  /** Returns whether the work may go ahead. */
  default boolean allowed() {
    return decision().allowed();
  }

  /**
   * Replaces the cost that was charged with the true total. It may be called after {@link #close}.
   *
   * <p>If the true cost is lower, the difference is refunded. If it is higher, the difference is
   * charged even if that exceeds the limit, and later requests are refused until the allowance has
   * recovered.
   *
   * @throws IllegalArgumentException if the cost is negative
   */
  void settle(long cost);

  /** Releases the concurrency permits. The cost stays charged. */
  @Override
  void close();
}
