package dev.ratelimit.admin;

import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.Allowance;
import java.time.Duration;
import java.util.List;

/**
 * One key's usage under a policy.
 *
 * @param usages one for each of the allowance's limits
 * @param banned how much longer it is banned
 */
public record KeyUsage(Allowance allowance, List<LimitState> usages, Duration banned) {

  /**
   * The state of one limit.
   *
   * @param used the true total, also past the limit
   * @param retryAfter how long until the cost fits, or {@link Decision#NEVER}
   */
  public record LimitState(
      Limit limit, long used, long remaining, Duration retryAfter, Duration resetAfter) {}
}
