package dev.ratelimit;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one caller has used.
 *
 * @param caller the caller's id
 * @param tier the caller's tier
 * @param estimated whether Redis or the ContractResolver did not answer, so that figures may be off
 * @param limits each limit of each policy that counts the caller
 */
public record Usage(String caller, String tier, boolean estimated, List<LimitUsage> limits) {

  public Usage {
    limits = List.copyOf(limits);
  }

  /**
   * The use of one limit.
   *
   * @param policy the policy that holds the limit
   * @param limit as it was written, such as {@code 1000000/month soft}
   * @param allowance the whole allowance
   * @param used the true total, also past the allowance
   * @param remaining what is left of the allowance
   * @param overage what is used past the allowance
   * @param resetsAt when a quota's period ends, or a rate's allowance is whole again; null for a
   *     concurrency limit
   * @param previous a quota's last closed period; null for other limits, and in an estimate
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
   * A quota's period that has ended.
   *
   * @param used the true total
   * @param endedAt when it ended
   */
  public record ClosedPeriod(long used, Instant endedAt) {}
}
