package dev.ratelimit.runtime;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import dev.ratelimit.RateLimiter;
import java.time.Duration;

/** The {@link RateLimiter} bean when limiting is off. */
public final class NoOpRateLimiter implements RateLimiter {

  private record UncountedPermit(Decision decision) implements Permit {
    @Override
    public void settle(long cost) {}

    @Override
    public void close() {}
  }

  @Override
  public Decision tryAcquire(String policy, Caller caller, long cost) {
    return Decision.uncounted(policy);
  }

  @Override
  public Decision tryAcquire(String policy, Caller caller, long cost, Duration timeout) {
    return Decision.uncounted(policy);
  }

  @Override
  public Decision peek(String policy, Caller caller) {
    return Decision.uncounted(policy);
  }

  @Override
  public Permit acquire(String policy, Caller caller, long cost) {
    return new UncountedPermit(Decision.uncounted(policy));
  }

  @Override
  public Permit acquire(String policy, Caller caller, long cost, Duration timeout) {
    return acquire(policy, caller, cost);
  }

  @Override
  public void settleRequest(String policy, long cost) {}
}
