package dev.ratelimit.admin;

import dev.ratelimit.policy.Charge;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.support.MicroClock;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;

/**
 * This node's most frequent keys over the last minutes, in fixed memory.
 *
 * <p>Each minute has a Misra-Gries summary, which can only undercount. Under heavy traffic it sees
 * a random sample, weighted up, so that most decisions pay for a random number and nothing else.
 */
final class FrequencySketch {

  static final int MINUTES = 5;
  private static final int KEYS_PER_MINUTE = 1_024;
  private static final int SAMPLES_PER_SECOND = 2_000;

  /** What is counted. */
  record Key(String policy, LimitKey limitKey, String tier) {}

  private final MicroClock clock;
  private final NavigableMap<Long, Map<Key, Long>> byMinute = new TreeMap<>();
  private long second;
  private int samples;

  /** One decision in so many is sampled; a power of two. */
  private volatile int weight = 1;

  FrequencySketch(MicroClock clock) {
    this.clock = clock;
  }

  void count(Charge charge) {
    int chosen = weight;
    if ((ThreadLocalRandom.current().nextInt() & (chosen - 1)) == 0) {
      add(new Key(charge.policy().handle(), charge.limitKey(), charge.allowance().tier()), chosen);
    }
  }

  /** Returns the estimated counts. */
  synchronized Map<Key, Long> counts() {
    advanceToNow();
    Map<Key, Long> sums = new HashMap<>();
    byMinute.values().forEach(minute -> minute.forEach((key, n) -> sums.merge(key, n, Long::sum)));
    return sums;
  }

  synchronized void clear() {
    byMinute.clear();
  }

  private synchronized void add(Key key, long count) {
    advanceToNow();
    if (++samples % SAMPLES_PER_SECOND == 0 && weight < 1 << 20) {
      weight *= 2;
    }
    Map<Key, Long> minute = byMinute.computeIfAbsent(second / 60, unused -> new HashMap<>());
    minute.merge(key, count, Long::sum);
    if (minute.size() > KEYS_PER_MINUTE) {
      long median =
          minute.values().stream().mapToLong(n -> n).sorted().toArray()[KEYS_PER_MINUTE / 2];
      minute.values().removeIf(n -> n <= median);
      minute.replaceAll((survivor, n) -> n - median);
    }
  }

  private void advanceToNow() {
    long now = clock.nowMicros() / 1_000_000;
    if (now != second) {
      long perSecond = (long) samples * weight / Math.abs(now - second);
      weight =
          Math.min(weight, Integer.highestOneBit((int) (2 * perSecond / SAMPLES_PER_SECOND) | 1));
      second = now;
      samples = 0;
      byMinute.keySet().removeIf(minute -> Math.abs(now / 60 - minute) >= MINUTES);
    }
  }
}
