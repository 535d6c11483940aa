package dev.ratelimit.policy;

import dev.ratelimit.store.LimitKey;

/**
 * A cost to be charged to one key under one policy.
 *
 * @param cost the total cost
 * @param paid the part of it that the same request has paid before
 */
public record Charge(Allowance allowance, LimitKey limitKey, long cost, long paid) {

  public Policy policy() {
    return allowance.policy();
  }

  /** Returns whether both charges fall on the same counts. */
  public boolean sharesCountsWith(Charge other) {
    return policy().isSameAs(other.policy()) && limitKey.equals(other.limitKey);
  }

  public Charge costing(long newCost, long newPaid) {
    return new Charge(allowance, limitKey, newCost, newPaid);
  }

  /**
   * Returns a charge for an additional amount. It takes no permit, because only a request's first
   * payment does.
   */
  public Charge extraPayment(long amount) {
    return costing(amount + 1, 1);
  }

  public long due() {
    return cost - paid;
  }

  public int checkCount() {
    return allowance.counters().size() + (allowance.banCounters() == null ? 0 : 1);
  }
}
