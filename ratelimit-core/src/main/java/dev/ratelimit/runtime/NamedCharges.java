package dev.ratelimit.runtime;

import dev.ratelimit.Caller;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.Limiter;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.engine.Waiter;
import dev.ratelimit.engine.request.RequestAccount;
import dev.ratelimit.engine.request.RequestContext;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.Policy;
import dev.ratelimit.policy.PolicyRegistry;
import dev.ratelimit.store.LimitKey;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Charges a policy by its name. Both the blocking and the reactive API use it. */
public record NamedCharges(
    Limiter limiter, PolicyRegistry policies, RequestContext.Finder requests) {

  /**
   * Looks up the caller's terms, which may block, and decides. Throws an {@link
   * IllegalArgumentException} for an unknown policy or a negative cost.
   */
  public CompletableFuture<Reservation> acquire(
      String policy, Caller caller, long cost, AcquireOptions options, Waiter waiter) {
    List<Charge> charges = chargesOf(policy, caller, cost);
    return charges.isEmpty()
        ? CompletableFuture.completedFuture(
            limiter.exempt(policies.named(policy).charge(caller, cost)))
        : limiter.acquire(charges, options, waiter);
  }

  /** Returns what {@code acquire} would charge: one charge, or none for an exempt caller. */
  public List<Charge> chargesOf(String policy, Caller caller, long cost) {
    Policy named = policies.named(policy);
    long valid = named.validCost(cost);
    return switch (policies.listed().accessOf(caller)) {
      case EXEMPT -> List.of();
      case BLOCKED -> List.of(policies.listed().refusal(caller.tier()));
      case ORDINARY ->
          List.of(
              named.charge(
                  new LimitKey(LimitKey.Kind.CALLER, caller.id()),
                  policies.termsOf(caller),
                  valid));
    };
  }

  /**
   * Settles the current request's cost, and completes with that request. Throws an {@link
   * IllegalStateException} if there is none.
   */
  public CompletableFuture<RequestContext> settleRequest(String policy, long cost) {
    RequestContext request = requests.current();
    Policy named = policies.named(policy);
    RequestAccount account = request == null ? null : request.account();
    if (request == null || account == null) {
      throw new IllegalStateException(
          "This thread is not serving a request. Use acquire() and settle its Permit.");
    }
    return account.settle(named, named.validCost(cost)).thenApply(done -> request);
  }
}
