package dev.ratelimit.benchmarks;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.stream.IntStream;

/**
 * Traffic for every contender alike.
 *
 * @param perDay each key's limit
 * @param refused whether that limit is used up beforehand
 * @param leadIn how long it has been flowing when a round begins
 */
record Workload(
    int keys,
    int threads,
    ThreadFactory threadKind,
    long perDay,
    boolean refused,
    Duration leadIn) {
  static final Workload MANY_KEYS = of(10_000, 1_000_000);
  static final Workload HOT_KEY = of(1, 1_000_000_000);
  static final Workload REFUSED_KEY = new Workload(1, 64, Thread::new, 1, true, Duration.ZERO);

  static Workload of(int keys, long perDay) {
    return new Workload(keys, 64, Thread::new, perDay, false, Duration.ZERO);
  }

  Workload on(int count, ThreadFactory kind) {
    return new Workload(keys, count, kind, perDay, refused, leadIn);
  }

  Workload after(Duration flowing) {
    return new Workload(keys, threads, threadKind, perDay, refused, flowing);
  }

  List<String> keyNames() {
    return IntStream.range(0, keys).mapToObj(i -> "key-" + i).toList();
  }
}
