package dev.ratelimit.store.memory;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What Redis has yet to be told of one count. Guarded by that count's monitor. */
final class Backlog {
  /** Spent on this node alone; below 0 for a refund. */
  long uncharged;

  /** The receipt of the latest refund. */
  long receipt;

  /** What Redis had counted when it lost its data. */
  long lost;

  /** Completes when the part that is on its way to Redis has arrived or failed. */
  @Nullable CompletableFuture<Void> sending;

  /** Whether that part includes a lost count, which takes more than one call. */
  boolean restoring;
}
