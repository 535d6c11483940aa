package dev.ratelimit;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One caller's usage of their limits.
 *
 * @param caller the caller's id
 * @param tier the caller's tier
 * @param estimated whether the figures may be inaccurate, because Redis or the {@link
 *     ContractResolver} did not answer
 * @param limits an entry for each limit of each policy that counts the caller
 */
public record Usage(String caller, String tier, boolean estimated, List<LimitUsage> limits) {

  public Usage {
    limits = List.copyOf(limits);
  }

  /**
   * The usage of one limit.
   *
   * @param policy the policy that holds the limit
   * @param limit the limit as it was written, such as {@code 1000000/month soft}
   * @param allowance the amount that the limit grants
   * @param used the total used, which can exceed the allowance
   * @param remaining what is left of the allowance
   * @param overage how much was used beyond the allowance
   * @param resetsAt when a quota's period ends, or when a rate's full allowance is available again.
   *     It is null for a concurrency limit.
   * @param previous a quota's previous period. It is null for other limits, and when the figures
   *     are estimated.
   */
  public record LimitUsage(
      String policy,
      String limit,
      long allowance,
      long used,
      long remaining,
      long overage,
      @Nullable Instant resetsAt,
      @Nullable ClosedPeriod previous) {}

  /**
   * A quota period that has ended.
   *
   * @param used the total used in the period
   * @param endedAt when the period ended
   */
  public record ClosedPeriod(long used, Instant endedAt) {}
}
