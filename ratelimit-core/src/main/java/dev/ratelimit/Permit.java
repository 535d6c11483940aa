package dev.ratelimit;

/**
 * A charge that is still open: it holds the policy's concurrency permits until it is closed, and
 * its cost can be corrected. Thread-safe. A refused one holds nothing, and its methods do nothing.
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

  /** Returns the decision that was made when it was acquired. */
  Decision decision();

  /** Returns whether the work may go ahead. */
  default boolean allowed() {
    return decision().allowed();
  }

  /**
   * Sets the cost in all, also after {@link #close}. A lower one is refunded. A higher one is
   * charged even past the limit, and later requests wait for it.
   *
   * @throws IllegalArgumentException if the cost is negative
   */
  void settle(long cost);

  /** Releases the concurrency permits. The cost stays charged. */
  @Override
  void close();
}
