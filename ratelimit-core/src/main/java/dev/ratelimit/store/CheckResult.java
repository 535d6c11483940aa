package dev.ratelimit.store;

import java.util.List;

/**
 * A store's answer to one {@link Check}.
 *
 * @param waitMicros 0 if the cost fits, else the time until it does, or {@link #NEVER}
 * @param remaining whole permits left after the request
 * @param resetMicros the time until the allowance is whole
 * @param receipt identifies what was spent, so that a late refund frees nothing that others spent
 */
public record CheckResult(long waitMicros, long remaining, long resetMicros, long receipt) {

  /** Longer than any real wait, and exact in Lua. */
  public static final long NEVER = 1L << 53;

  public boolean fits() {
    return waitMicros == 0;
  }

  public static boolean allFit(List<CheckResult> results) {
    return results.stream().allMatch(CheckResult::fits);
  }
}
