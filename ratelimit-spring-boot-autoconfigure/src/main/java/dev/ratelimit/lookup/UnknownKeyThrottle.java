package dev.ratelimit.lookup;

import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.support.MicroClock;
import java.util.List;

/** Rations, on this node, the lookups that fail or find nobody. The others are free. */
final class UnknownKeyThrottle {
  private static final int MAX_COUNTS = 50_000;
  private static final long SECOND_MICROS = 1_000_000;

  private static final Counter OF_ADDRESS = counter("address", 1, SECOND_MICROS, 60);

  /** Empty while an address has had a fruitless lookup in the last five minutes. */
  private static final Counter CLEAN_RECORD = counter("record", 1, 300 * SECOND_MICROS, 1);

  // Two overall rations, so that a flood leaves one for a new customer at another address.
  private static final Counter OF_CLEAN = counter("clean", 25, SECOND_MICROS, 100);
  private static final Counter OF_OTHERS = counter("others", 25, SECOND_MICROS, 100);

  private static final Counter FAILED_REFRESHES = counter("refreshes", 10, SECOND_MICROS, 20);

  private final MemoryStore counts;

  UnknownKeyThrottle(MicroClock clock) {
    this.counts = new MemoryStore(clock, MAX_COUNTS);
  }

  boolean allowFor(LimitKey address) {
    return hasRoom(OF_ADDRESS, address) && hasRoom(overall(address), LimitKey.EVERYONE);
  }

  void countFor(LimitKey address) {
    count(OF_ADDRESS, address, Check.Action.ADJUST);
    count(overall(address), LimitKey.EVERYONE, Check.Action.ADJUST);
    count(CLEAN_RECORD, address, Check.Action.SPEND);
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
    return hasRoom(CLEAN_RECORD, address) ? OF_CLEAN : OF_OTHERS;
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
