package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Concurrency;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LeakyBucket;
import dev.ratelimit.store.Limit;
import dev.ratelimit.store.Subject;
import dev.ratelimit.store.Verdict;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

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
    return policy().isSameAs(other.policy()) && subject.equals(other.subject);
  }

  Charge costing(long newCost, long newPaid) {
    return new Charge(allowance, subject, newCost, newPaid);
  }

  long due() {
    return cost - paid;
  }

  /** Adds a check for each limit, in order, and then one for the ban if the policy has one. */
  void addChecksTo(List<Check> checks, Terms terms) {
    for (Counter counter : allowance.counters()) {
      Limit limit = counter.limit();
      if (limit instanceof Concurrency) {
        // One permit for a request, with its first instalment.
        long id = terms.holdsPermits() ? ThreadLocalRandom.current().nextLong(1, Verdict.NEVER) : 0;
        checks.add(
            new Check(counter, subject, terms.action(), paid == 0 ? Math.min(cost, 1) : 0, id));
      } else {
        // A price that can never fit must not slip through in instalments.
        long amount = cost > limit.capacity() ? cost : due();
        checks.add(
            new Check(
                counter,
                subject,
                terms.action(),
                amount,
                limit instanceof LeakyBucket ? terms.patienceMicros() : 0));
      }
    }
    Ban.Counters ban = policy().banCounters();
    if (ban != null) {
      checks.add(new Check(ban.shutOut(), subject, Check.Action.PEEK, 1, 0));
    }
  }

  /** Returns the checks that add to what was spent, whether or not it fits. They take no permit. */
  List<Check> raising(long amount) {
    return allowance.counters().stream()
        .map(
            counter ->
                new Check(
                    counter,
                    subject,
                    Check.Action.ADJUST,
                    counter.limit() instanceof Concurrency ? 0 : amount,
                    0))
        .toList();
  }

  int checkCount() {
    return allowance.counters().size() + (policy().banCounters() == null ? 0 : 1);
  }
}
