package dev.ratelimit.engine;

import dev.ratelimit.Decision;
import dev.ratelimit.Permit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

/** A {@link Permit} for what the engine has ruled. */
final class OpenPermit implements Permit {

  private final Decision decision;
  private final Corrections corrections;
  private final List<Payment> first;
  private final List<Payment> all;
  private final ReentrantLock lock = new ReentrantLock();

  OpenPermit(Ruling ruling, Corrections corrections) {
    this.decision = ruling.decision();
    this.corrections = corrections;
    this.first = ruling.payments();
    this.all = new ArrayList<>(first);
  }

  @Override
  public Decision decision() {
    return decision;
  }

  @Override
  public void settle(long cost) {
    if (first.isEmpty()) {
      return;
    }
    lock.lock();
    try {
      corrections.settle(all, first.get(0).charge().policy().validCost(cost));
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void close() {
    corrections.close(first, payment -> Refund.NONE).await();
  }
}
