package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Concurrency;
import dev.ratelimit.store.LeakyBucket;
import dev.ratelimit.store.Limit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/** What one charge has paid, and where: a correction must go to the same place. */
final class Payment {

  private final Answer answer;
  private final AtomicBoolean holdsPermits;

  private long amount;

  Payment(Answer answer) {
    this.answer = answer;
    this.amount = answer.charge().due();
    this.holdsPermits =
        new AtomicBoolean(
            answer.charge().allowance().limitsConcurrency()
                && answer.charge().paid() == 0
                && amount > 0);
  }

  Charge charge() {
    return answer.charge();
  }

  Source source() {
    return answer.source();
  }

  synchronized long amount() {
    return amount;
  }

  boolean holdsPermits() {
    return holdsPermits.get();
  }

  /** Returns the checks that give back up to {@code most}, and counts that as done. */
  synchronized List<Check> refund(long most, Refund kind) {
    long back = Math.min(most, amount);
    amount -= back;
    Lease.Block block = answer.block();
    return back == 0 || (block != null && block.takeBack(back))
        ? List.of()
        : adjust(
            -back,
            limit ->
                !(limit instanceof Concurrency)
                    && (kind == Refund.UNUSED || !(limit instanceof LeakyBucket)));
  }

  /** Returns the checks that release the permits, the first time. */
  List<Check> release() {
    return holdsPermits.getAndSet(false) ? adjust(-1, Concurrency.class::isInstance) : List.of();
  }

  List<Check> renewal() {
    return adjust(1, Concurrency.class::isInstance);
  }

  private List<Check> adjust(long cost, Predicate<Limit> which) {
    List<Check> checks = new ArrayList<>();
    for (int i = 0; i < answer.limitCount(); i++) {
      if (which.test(answer.limit(i))) {
        checks.add(
            new Check(
                charge().allowance().counters().get(i),
                charge().subject(),
                Check.Action.ADJUST,
                cost,
                answer.verdicts().get(i).receipt()));
      }
    }
    return checks;
  }
}
