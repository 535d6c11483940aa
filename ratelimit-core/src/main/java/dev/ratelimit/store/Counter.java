package dev.ratelimit.store;

import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.CalendarQuota;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.Periods;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.support.Sha256;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One limit of one policy. The store keeps a count for each pair of counter and key. */
public final class Counter {

  private static final String BAN = "|ban";

  private enum Form {
    WHOLE,
    READ_ONLY,
    WITHOUT_CLOSED_PERIOD
  }

  private final String id;
  private final boolean ban;
  private final Limit limit;
  private final long digestHigh;
  private final long digestLow;
  private final Form form;

  /** Kept, since calendar arithmetic would slow each decision. A race only repeats it. */
  private @Nullable Periods periods;

  /** Counters with the same scope and the same {@linkplain Limit#shape shape} share counts. */
  public Counter(String scope, Limit limit) {
    this.id = (scope + "|" + limit.shape()).intern();
    this.ban = scope.endsWith(BAN);
    this.limit = limit;
    ByteBuffer digest = ByteBuffer.wrap(Sha256.of(id));
    this.digestHigh = digest.getLong();
    this.digestLow = digest.getLong();
    this.form = Form.WHOLE;
  }

  private Counter(Counter same, Limit limit, Form form) {
    this.form = form;
    this.id = same.id;
    this.ban = same.ban;
    this.limit = limit;
    this.digestHigh = same.digestHigh;
    this.digestLow = same.digestLow;
  }

  /**
   * Returns a counter for reading these counts without changing them. A bucket gets the slowest
   * possible rate, because even a peek would store a faster one.
   */
  public Counter readOnly() {
    return limit instanceof Bucket bucket
        ? new Counter(
            this, new TokenBucket(1, bucket.periodMicros(), bucket.capacity()), Form.READ_ONLY)
        : this;
  }

  /** Returns a counter for reading a quota without moving the end of its period. */
  public Counter withoutAnchor() {
    return limit instanceof CalendarQuota quota
        ? new Counter(this, quota.anchoredAt(null), Form.READ_ONLY)
        : this;
  }

  /**
   * Returns whether this counter's limit differs from the one in force, so that its results must
   * not be copied to memory.
   */
  public boolean isReadOnly() {
    return form == Form.READ_ONLY;
  }

  /** Returns these counts in a form that needs only one key in Redis. */
  public Counter withoutClosedPeriod() {
    return hasClosedPeriod() ? new Counter(this, limit, Form.WITHOUT_CLOSED_PERIOD) : this;
  }

  /** Returns whether a check also needs the count of the last closed period. */
  public boolean hasClosedPeriod() {
    return limit instanceof CalendarQuota && form != Form.WITHOUT_CLOSED_PERIOD;
  }

  /** Returns a one-token bucket, which is empty while a ban lasts. */
  public static Counter ban(String scope, long durationMicros) {
    return new Counter(scope + BAN, new TokenBucket(1, durationMicros, 1));
  }

  /** Returns the same counts under a limit of the same algorithm. */
  public Counter under(Limit other) {
    return new Counter(this, other, Form.WHOLE);
  }

  /** Returns a quota's periods around that time. */
  public Periods periodsAround(long micros) {
    Periods known = periods;
    if (known == null || !known.isAround(micros)) {
      known = Periods.around((CalendarQuota) limit, micros);
      periods = known;
    }
    return known;
  }

  public boolean isBan() {
    return ban;
  }

  public String id() {
    return id;
  }

  public Limit limit() {
    return limit;
  }

  /** Returns the first eight bytes of the id's SHA-256. */
  public long digestHigh() {
    return digestHigh;
  }

  /** Returns the next eight bytes of the id's SHA-256. */
  public long digestLow() {
    return digestLow;
  }
}
