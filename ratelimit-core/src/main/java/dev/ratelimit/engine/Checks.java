package dev.ratelimit.engine;

import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.LeakyBucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.policy.BanRule;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;

/** Translates charges into what a store is asked. */
public final class Checks {

  private Checks() {}

  /** Returns, for each charge in turn, a check for each limit and then one for its ban. */
  public static List<Check> of(List<Charge> charges, AcquireOptions options) {
    List<Check> checks = new ArrayList<>(charges.size() * charges.get(0).checkCount());
    for (int i = 0; i < charges.size(); i++) {
      Charge charge = charges.get(i);
      List<Counter> counters = charge.allowance().counters();
      for (int j = 0; j < counters.size(); j++) {
        checks.add(check(charge, counters.get(j), options));
      }
      BanRule.Counters ban = charge.allowance().banCounters();
      if (ban != null) {
        checks.add(new Check(ban.banned(), charge.limitKey(), Check.Action.PEEK, 1, 0));
      }
    }
    return checks;
  }

  /**
   * Returns the checks that add to what was spent, whether or not it fits. They take no permit. A
   * quota adds to the period of the first charge, and any other limit to the present.
   */
  public static List<Check> raising(ChargeResult spent, long amount) {
    List<Counter> counters = spent.charge().allowance().counters();
    List<Check> checks = new ArrayList<>(counters.size());
    for (int i = 0; i < counters.size(); i++) {
      Limit limit = counters.get(i).limit();
      checks.add(
          new Check(
              counters.get(i),
              spent.charge().limitKey(),
              Check.Action.ADJUST,
              limit instanceof Concurrency ? 0 : amount,
              limit instanceof CalendarQuota ? spent.checks().get(i).receipt() : 0));
    }
    return checks;
  }

  /** Returns the checks that give back a part of what was spent. Permits stay held. */
  public static List<Check> refunding(ChargeResult spent, long amount, Refund kind) {
    return amount == 0
        ? List.of()
        : adjusting(
            spent,
            -amount,
            limit ->
                !(limit instanceof Concurrency)
                    && (kind == Refund.UNUSED || !(limit instanceof LeakyBucket)));
  }

  static List<Check> releasing(ChargeResult held) {
    return adjusting(held, -1, Concurrency.class::isInstance);
  }

  /** Returns the checks that release the permits which these checks ask for. */
  static List<Check> releasing(List<Check> asked) {
    return asked.stream()
        .filter(
            check ->
                check.counter().limit() instanceof Concurrency
                    && check.cost() > 0
                    && check.token() != 0)
        .map(
            check ->
                new Check(
                    check.counter(), check.limitKey(), Check.Action.ADJUST, -1, check.token()))
        .toList();
  }

  static List<Check> renewing(ChargeResult held) {
    return adjusting(held, 1, Concurrency.class::isInstance);
  }

  private static Check check(Charge charge, Counter counter, AcquireOptions options) {
    Limit limit = counter.limit();
    Check.Action action = options.spends() ? Check.Action.SPEND : Check.Action.PEEK;
    if (limit instanceof Concurrency) {
      // A request takes one permit, with its first payment.
      long id =
          options.mode() == AcquireOptions.Mode.HOLD
              ? ThreadLocalRandom.current().nextLong(1, CheckResult.NEVER)
              : 0;
      return new Check(
          counter,
          charge.limitKey(),
          action,
          charge.paid() == 0 ? Math.min(charge.cost(), 1) : 0,
          id);
    }
    // A cost that can never fit must not get through in several payments.
    long amount =
        charge.cost() > limit.capacity() && limit.canRefuse() ? charge.cost() : charge.due();
    return new Check(
        counter,
        charge.limitKey(),
        action,
        amount,
        limit instanceof LeakyBucket ? options.timeoutMicros() : 0);
  }

  private static List<Check> adjusting(ChargeResult spent, long amount, Predicate<Limit> which) {
    List<Counter> counters = spent.charge().allowance().counters();
    List<Check> checks = new ArrayList<>();
    for (int i = 0; i < counters.size(); i++) {
      if (which.test(counters.get(i).limit())) {
        checks.add(
            new Check(
                counters.get(i),
                spent.charge().limitKey(),
                Check.Action.ADJUST,
                amount,
                spent.checks().get(i).receipt()));
      }
    }
    return checks;
  }
}
