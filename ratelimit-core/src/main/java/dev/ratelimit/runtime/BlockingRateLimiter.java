package dev.ratelimit.runtime;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.support.Futures;
import java.time.Duration;

/** The {@link RateLimiter} bean. It starts a decision, and waits for it on the caller's thread. */
public final class BlockingRateLimiter implements RateLimiter {

  private record HeldPermit(Reservation reservation) implements Permit {
    @Override
    public Decision decision() {
      return reservation.decision();
    }

    @Override
    public void settle(long cost) {
      var unused = Futures.await(reservation.settle(cost));
    }

    @Override
    public void close() {
      Futures.await(reservation.release());
    }
  }

  private final Engine engine;
  private final NamedCharges charges;

  public BlockingRateLimiter(
      Engine engine, PolicyRegistry policies, RequestContext.Finder requests) {
    this.engine = engine;
    this.charges = new NamedCharges(engine.limiter(), policies, requests);
  }

  /** Returns the non-blocking form of this limiter. */
  public NamedCharges nonBlocking() {
    return charges;
  }

  @Override
  public Decision tryAcquire(String policy, Caller caller, long cost) {
    return await(policy, caller, cost, AcquireOptions.SPEND).decision();
  }

  @Override
  public Decision tryAcquire(String policy, Caller caller, long cost, Duration timeout) {
    return await(policy, caller, cost, AcquireOptions.SPEND.within(timeout)).decision();
  }

  @Override
  public Decision peek(String policy, Caller caller) {
    return await(policy, caller, 1, AcquireOptions.PEEK).decision();
  }

  @Override
  public Permit acquire(String policy, Caller caller, long cost) {
    return new HeldPermit(await(policy, caller, cost, AcquireOptions.HOLD));
  }

  @Override
  public Permit acquire(String policy, Caller caller, long cost, Duration timeout) {
    return new HeldPermit(await(policy, caller, cost, AcquireOptions.HOLD.within(timeout)));
  }

  @Override
  public void settleRequest(String policy, long cost) {
    Futures.await(charges.settleRequest(policy, cost)).reportUsage();
  }

  private Reservation await(String policy, Caller caller, long cost, AcquireOptions options) {
    BlockingWaiter waiter = engine.blockingWaiter();
    return waiter.await(charges.acquire(policy, caller, cost, options, waiter));
  }
}
