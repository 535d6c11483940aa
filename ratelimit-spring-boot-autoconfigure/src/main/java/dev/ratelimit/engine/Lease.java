package dev.ratelimit.engine;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.MicroClock;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What this node may spend of one subject's allowance without asking the store.
 *
 * <p>It spends from blocks, and squares each with the store in the background, one call at a time.
 * The two kinds differ in when a block is paid for. Methods that change state hold the lease's
 * monitor; calls to the store are sent outside of it, since they can run other leases' callbacks.
 */
abstract sealed class Lease permits PrepaidLease, PostpaidLease {
  /** Permits that are squared with the store together. Guarded by their lease. */
  class Block {
    /** What is left of a prepaid block; for a postpaid one, minus what has been spent. */
    long balance;

    boolean squared;

    /** Takes a refund, or returns false if that must go to the store. */
    boolean takeBack(long amount) {
      synchronized (Lease.this) {
        balance += squared ? 0 : amount;
        return !squared;
      }
    }
  }

  final Stores stores;
  final Census census;
  final MicroClock clock;
  Outlook outlook;
  long usedMicros;

  /** Set once it has left the node's leases. */
  boolean closed;

  private boolean asking;
  private long questions;
  private StoreGuard.Pending question = StoreGuard.Pending.NOTHING;

  Lease(Charge first, Stores stores, Census census, MicroClock clock) {
    this.stores = stores;
    this.census = census;
    this.clock = clock;
    this.usedMicros = clock.nowMicros();
    this.outlook = Outlook.whole(first, usedMicros);
  }

  /** Returns the answer, or null if the store must give it. Does not block. */
  abstract @Nullable Answer take(Charge charge, boolean spend, long now);

  /**
   * Squares the blocks that are due, and closes the lease if nothing is left worth keeping.
   *
   * @return what was sent
   */
  abstract StoreGuard.Pending tidy(long now, Urgency urgent);

  /** Closes it, and writes off what it holds or owes. */
  abstract void discard();

  /** How readily a lease is given up. */
  enum Urgency {
    NONE,
    CROWDED,
    SHUTDOWN
  }

  /** Hears the store's answer to a request that the lease did not decide. */
  abstract void learn(Answer answer, long now);

  synchronized boolean isClosed() {
    return closed;
  }

  /** Returns a way to wait for the call in flight, or null if there is none. */
  synchronized StoreGuard.@Nullable Pending question() {
    return asking ? question : null;
  }

  /**
   * Claims the one call in flight, if it is free. Hold the monitor, and follow with {@link #ask}.
   */
  boolean startAsking() {
    boolean free = !asking;
    asking = true;
    return free;
  }

  boolean isAsking() {
    return asking;
  }

  /**
   * Runs {@code onAnswer} under the monitor, with null if the store fails, and then {@code
   * afterwards}.
   */
  void ask(Charge charge, Terms terms, Consumer<@Nullable Answer> onAnswer, Runnable afterwards) {
    List<Check> checks = new ArrayList<>(charge.checkCount());
    charge.addChecksTo(checks, terms);
    long number;
    synchronized (this) {
      number = ++questions;
    }
    StoreGuard.Pending sent =
        stores.askLater(
            checks,
            verdicts -> {
              synchronized (this) {
                asking = false;
                Answer answer =
                    verdicts == null
                        ? null
                        : new Answer(charge, List.copyOf(verdicts), Source.STORE);
                if (answer != null) {
                  outlook = new Outlook(answer, clock.nowMicros());
                }
                onAnswer.accept(answer);
              }
              afterwards.run();
            });
    synchronized (this) {
      // The answer may have come already, and led to the next question.
      question = number == questions ? sent : question;
    }
  }
}
