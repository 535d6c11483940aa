package dev.ratelimit.benchmarks;

import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.stream.IntStream;

/**
 * Traffic for every contender alike.
 *
 * @param perDay each key's limit
 * @param refused whether that limit is used up beforehand
 */
record Workload(int keys, int threads, ThreadFactory threadKind, long perDay, boolean refused) {
  static final Workload MANY_KEYS = of(10_000, 1_000_000);
  static final Workload HOT_KEY = of(1, 1_000_000_000);
  static final Workload REFUSED_KEY = new Workload(1, 64, Thread::new, 1, true);

  static Workload of(int keys, long perDay) {
    return new Workload(keys, 64, Thread::new, perDay, false);
  }

  Workload on(int count, ThreadFactory kind) {
    return new Workload(keys, count, kind, perDay, refused);
  }

  List<String> keyNames() {
    return IntStream.range(0, keys).mapToObj(i -> "key-" + i).toList();
  }
}
