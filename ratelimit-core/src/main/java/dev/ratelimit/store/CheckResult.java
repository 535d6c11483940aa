package dev.ratelimit.store;

import dev.ratelimit.limit.Limit;
import java.util.List;

/**
 * A store's answer to one {@link Check}.
 *
 * @param waitMicros 0 if the cost fits, else the time until it does, or {@link #NEVER}
 * @param remaining whole permits left after the request
 * @param resetMicros the time until the full allowance is available again
 * @param receipt identifies what was spent, so that a late refund frees nothing that others spent.
 *     For a quota it is the time of the charge, which stays true when the period's end is moved.
 * @param excess how far the use is past the capacity
 */
public record CheckResult(
    long waitMicros, long remaining, long resetMicros, long receipt, long excess) {

  /** Longer than any real wait, and exact in Lua. */
  public static final long NEVER = 1L << 53;

  /**
   * Creates a result from a balance: the capacity minus the usage, which is negative beyond the
   * capacity.
   */
  public CheckResult(long waitMicros, long balance, long resetMicros, long receipt) {
    this(waitMicros, Math.max(0, balance), resetMicros, receipt, Math.max(0, -balance));
  }

  /** Returns the capacity minus the usage. */
  public long balance() {
    return remaining - excess;
  }

  /** Returns the total usage of the limit that was checked, which can exceed its capacity. */
  public long used(Limit limit) {
    return limit.capacity() - balance();
  }

  public CheckResult withReceipt(long other) {
    return new CheckResult(waitMicros, remaining, resetMicros, other, excess);
  }

  public boolean fits() {
    return waitMicros == 0;
  }

  public static boolean allFit(List<CheckResult> results) {
    return results.stream().allMatch(CheckResult::fits);
  }
}
