package dev.ratelimit.store.memory;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The changes to one count that have yet to be replayed to Redis. Guarded by that count's monitor.
 */
final class Backlog {
  /** Spent on this node alone; below 0 for a refund. */
  long uncharged;

  /** The receipt of the latest refund; for a quota, of the latest charge. */
  long receipt;

  /** As {@link #uncharged} and {@link #receipt}, for a quota's last closed period. */
  long closedUncharged;

  long closedReceipt;

  /** What Redis had counted when it lost its data. */
  long lost;

  /** Completes when the part that is on its way to Redis has arrived or failed. */
  @Nullable CompletableFuture<Void> sending;

  /** Whether that part includes a lost count, which takes more than one call. */
  boolean restoring;

  boolean isEmpty() {
    return uncharged == 0 && closedUncharged == 0 && lost == 0;
  }

  /** Adds to the quota's period that holds the time of the charge. */
  void addToPeriod(long amount, long chargedAt, long periodStart) {
    if (chargedAt < periodStart) {
      closedUncharged += amount;
      closedReceipt = Math.max(closedReceipt, chargedAt);
    } else {
      uncharged += amount;
      receipt = Math.max(receipt, chargedAt);
    }
  }

  /**
   * Moves charges from before the quota's current period to the closed period, replacing any older
   * ones.
   */
  void closeBefore(long periodStart) {
    if (uncharged != 0 && receipt < periodStart) {
      closedUncharged = uncharged;
      closedReceipt = receipt;
      uncharged = 0;
    }
  }
}
