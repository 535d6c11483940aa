package dev.ratelimit.engine;

import dev.ratelimit.store.CheckResult;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * How charges are to be decided.
 *
 * @param timeoutMicros how long the caller waits for its cost to fit, or {@link #TRY_ONCE}
 */
public record AcquireOptions(Mode mode, long timeoutMicros) {

  /** The caller does not wait for allowance to return. It accepts any delay in a leaky bucket. */
  public static final long TRY_ONCE = CheckResult.NEVER;

  public static final AcquireOptions PEEK = new AcquireOptions(Mode.PEEK, TRY_ONCE);
  public static final AcquireOptions PEEK_LOCALLY = new AcquireOptions(Mode.PEEK_LOCALLY, TRY_ONCE);
  public static final AcquireOptions SPEND = new AcquireOptions(Mode.SPEND, TRY_ONCE);
  public static final AcquireOptions HOLD = new AcquireOptions(Mode.HOLD, TRY_ONCE);

  /** What happens to charges that fit. */
  public enum Mode {
    /** Nothing is spent. */
    PEEK,
    /**
     * Nothing is spent, and Redis is not asked: the answer is the one that an outage would give.
     */
    PEEK_LOCALLY,
    /** The cost is spent and final. No concurrency permit is held. */
    SPEND,
    /**
     * The cost is spent and concurrency permits are held. The caller must release the reservation,
     * and may settle it.
     */
    HOLD
  }

  public AcquireOptions within(long micros) {
    return new AcquireOptions(mode, Math.max(0, Math.min(micros, TRY_ONCE - 1)));
  }

  public AcquireOptions within(Duration timeout) {
    return within(TimeUnit.MICROSECONDS.convert(timeout));
  }

  public AcquireOptions peeking() {
    return new AcquireOptions(Mode.PEEK, timeoutMicros);
  }

  public AcquireOptions tryingOnce() {
    return new AcquireOptions(mode, TRY_ONCE);
  }

  public boolean spends() {
    return mode == Mode.SPEND || mode == Mode.HOLD;
  }

  /** Returns false for a peek, and for a caller that may try again until its timeout. */
  public boolean refusalIsFinal() {
    return spends() && timeoutMicros == TRY_ONCE;
  }
}
