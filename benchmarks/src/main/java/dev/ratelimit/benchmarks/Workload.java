package dev.ratelimit.benchmarks;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Traffic for every contender alike.
 *
 * @param perDay each key's limit
 * @param refused whether that limit is used up beforehand
 */
record Workload(String name, int keys, int threads, long perDay, boolean refused) {

  static final List<Workload> ALL =
      List.of(
          new Workload("10,000 keys", 10_000, 64, 1_000_000, false),
          new Workload("1,000,000 keys", 1_000_000, 64, 200, false),
          new Workload("one hot key", 1, 64, 1_000_000_000, false),
          new Workload("one refused key", 1, 64, 1, true),
          new Workload("10,000 keys, one thread", 10_000, 1, 1_000_000, false));

  List<String> keyNames() {
    return IntStream.range(0, keys).mapToObj(i -> "key-" + i).toList();
  }
}
