package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.Subject;
import java.util.List;

/**
 * What one policy asks of one subject.
 *
 * @param cost the price in all
 * @param paid the part of it that the same request has paid before
 */
public record Charge(Allowance allowance, Subject subject, long cost, long paid) {

  public Policy policy() {
    return allowance.policy();
  }

  /** Returns whether both charges fall on the same counts. */
  boolean sharesCountsWith(Charge other) {
    return policy() == other.policy() && subject.equals(other.subject);
  }

  Charge costing(long newCost, long newPaid) {
    return new Charge(allowance, subject, newCost, newPaid);
  }

  /** Adds a check for each limit; a price below what was paid makes them refunds. */
  void addChecksTo(List<Check> checks) {
    for (Counter counter : allowance.counters()) {
      // A price that can never fit must not slip through in instalments.
      long due = cost > counter.limit().capacity() ? cost : cost - paid;
      checks.add(new Check(counter, subject, due));
    }
  }
}
