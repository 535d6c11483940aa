package dev.ratelimit.engine.outbound;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Tracks a provider's recent responses to this node, for one key. Thread-safe. */
final class RecentResponses {

  /** After this long without an answer, a call may find no open connection. */
  private static final long IDLE_NANOS = Duration.ofSeconds(5).toNanos();

  private static final long FIRST_BACKOFF_MILLIS = 1_000;
  private static final int MOST_DOUBLINGS = 6;

  private long answeredNanos;
  private long refusedNanos;
  private int doublings = -1;

  RecentResponses(long nowNanos) {
    answeredNanos = nowNanos - IDLE_NANOS;
    refusedNanos = answeredNanos;
  }

  synchronized boolean isIdle(long nowNanos) {
    return nowNanos - answeredNanos >= IDLE_NANOS;
  }

  /**
   * Notes an answer. A call that was under way at the last refusal tells nothing new, so ten calls
   * that are refused together double the backoff once.
   */
  synchronized void add(boolean refused, long sentNanos, long nowNanos) {
    answeredNanos = nowNanos;
    if (sentNanos - refusedNanos > 0) {
      doublings = refused ? Math.min(doublings + 1, MOST_DOUBLINGS) : -1;
      refusedNanos = refused ? nowNanos : refusedNanos;
    }
  }

  /** Returns a random time between the present backoff and half of it. */
  synchronized Duration backoff() {
    long most = FIRST_BACKOFF_MILLIS << Math.max(0, doublings);
    return Duration.ofMillis(ThreadLocalRandom.current().nextLong(most / 2, most + 1));
  }
}
