package dev.ratelimit.policy;

import dev.ratelimit.store.LimitKey;

/**
 * What one policy asks of one key.
 *
 * @param cost the price in all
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

  /** Returns a further payment of this amount. As it is not the first, it takes no permit. */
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
