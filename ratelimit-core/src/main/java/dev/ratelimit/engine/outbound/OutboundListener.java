package dev.ratelimit.engine.outbound;

import java.time.Duration;
import java.util.function.Supplier;

/** Is notified of outbound calls. It may run on Redis's I/O thread, so it must not block. */
public interface OutboundListener {

  /** How a call's wait ended. */
  enum WaitOutcome {
    SENT,
    TIMEOUT,
    QUEUE_FULL,
    CANCELLED
  }

  /** Why a client was paused. */
  enum PauseCause {
    /** The provider refused a call, and said for how long. */
    RETRY_AFTER,
    /** The provider said that nothing remains until a reset. */
    EXHAUSTED,
    /** The provider answered 429 without a time. */
    BACKOFF
  }

  /**
   * Is called at start-up and after a refresh. The supplier counts the waiting calls of all
   * clients.
   */
  default void clientConfigured(String client, Supplier<Number> waiting) {}

  /** Is called once for each attempt to send, also if it did not have to wait. */
  default void clientWaited(String client, WaitOutcome outcome, long nanos) {}

  default void clientPaused(String client, PauseCause cause, Duration time) {}

  default void clientRetried(String client) {}
}
