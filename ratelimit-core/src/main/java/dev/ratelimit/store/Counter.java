package dev.ratelimit.store;

import dev.ratelimit.limit.Bucket;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.support.Sha256;
import java.nio.ByteBuffer;

/** A limit in its place in a policy. It keeps one count for each key. Made once, at start-up. */
public final class Counter {

  private static final String BAN = "|ban";

  private final String id;
  private final boolean ban;
  private final Limit limit;
  private final long digestHigh;
  private final long digestLow;

  /** Counters with the same scope and the same {@linkplain Limit#shape shape} share counts. */
  public Counter(String scope, Limit limit) {
    this.id = (scope + "|" + limit.shape()).intern();
    this.ban = scope.endsWith(BAN);
    this.limit = limit;
    ByteBuffer digest = ByteBuffer.wrap(Sha256.of(id));
    this.digestHigh = digest.getLong();
    this.digestLow = digest.getLong();
  }

  private Counter(Counter same, Limit limit) {
    this.id = same.id;
    this.ban = same.ban;
    this.limit = limit;
    this.digestHigh = same.digestHigh;
    this.digestLow = same.digestLow;
  }

  /**
   * Returns these counts in a form for looking only: a bucket takes on a faster rate even from a
   * look.
   */
  public Counter slowest() {
    return limit instanceof Bucket bucket
        ? under(new TokenBucket(1, bucket.periodMicros(), bucket.capacity()))
        : this;
  }

  /** Returns a bucket of one, which is empty while a ban lasts. */
  public static Counter ban(String scope, long durationMicros) {
    return new Counter(scope + BAN, new TokenBucket(1, durationMicros, 1));
  }

  /** Returns the same counts under a limit of the same algorithm. */
  public Counter under(Limit other) {
    return new Counter(this, other);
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
