package dev.ratelimit.lookup;

import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.support.MicroClock;
import java.util.List;

/**
 * Throttles, on this node, the API key and contract lookups that fail or find nothing. Successful
 * lookups are not limited.
 */
final class LookupThrottle {
  private static final int MAX_COUNTS = 50_000;
  private static final long SECOND_MICROS = 1_000_000;

  private static final Counter PER_ADDRESS = counter("address", 1, SECOND_MICROS, 60);

  /**
   * A bucket of one, which is empty for five minutes after a lookup for an address finds nothing.
   */
  private static final Counter NO_RECENT_MISS = counter("record", 1, 300 * SECOND_MICROS, 1);

  // Two node-wide limits, so that a flood from some addresses cannot shut out a new customer at
  // another.
  private static final Counter FIRST_MISSES = counter("clean", 25, SECOND_MICROS, 100);
  private static final Counter REPEATED_MISSES = counter("others", 25, SECOND_MICROS, 100);

  private static final Counter FAILED_REFRESHES = counter("refreshes", 10, SECOND_MICROS, 20);

  private final MemoryStore counts;

  LookupThrottle(MicroClock clock) {
    this.counts = new MemoryStore(clock, MAX_COUNTS);
  }

  boolean allowFor(LimitKey address) {
    return hasRoom(PER_ADDRESS, address) && hasRoom(overall(address), LimitKey.EVERYONE);
  }

  void countFor(LimitKey address) {
    count(PER_ADDRESS, address, Check.Action.ADJUST);
    count(overall(address), LimitKey.EVERYONE, Check.Action.ADJUST);
    count(NO_RECENT_MISS, address, Check.Action.SPEND);
  }

  boolean allowRefresh() {
    return hasRoom(FAILED_REFRESHES, LimitKey.EVERYONE);
  }

  void countFailedRefresh() {
    count(FAILED_REFRESHES, LimitKey.EVERYONE, Check.Action.ADJUST);
  }

  void forget() {
    counts.clear();
  }

  private Counter overall(LimitKey address) {
    return hasRoom(NO_RECENT_MISS, address) ? FIRST_MISSES : REPEATED_MISSES;
  }

  private boolean hasRoom(Counter counter, LimitKey limitKey) {
    return count(counter, limitKey, Check.Action.PEEK);
  }

  private boolean count(Counter counter, LimitKey limitKey, Check.Action action) {
    return counts.decideNow(List.of(new Check(counter, limitKey, action, 1, 0))).get(0).fits();
  }

  private static Counter counter(String name, long count, long periodMicros, long burst) {
    return new Counter(name, new TokenBucket(count, periodMicros, burst));
  }
}
