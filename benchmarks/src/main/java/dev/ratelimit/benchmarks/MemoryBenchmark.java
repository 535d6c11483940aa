package dev.ratelimit.benchmarks;

import dev.ratelimit.testing.RedisServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.springframework.util.Assert;

/** Redis's memory for each caller: the growth of {@code used_memory}, its hash tables included. */
final class MemoryBenchmark {

  private static final List<Integer> CALLERS = List.of(10_000, 100_000);

  private MemoryBenchmark() {}

  static void run(RedisServer redis) throws InterruptedException {
    Report.table(
        "Redis memory for a caller, in bytes", "Limiter", "10,000 callers", "100,000 callers");
    row(redis, "token bucket, `100/day`");
    row(redis, "token bucket, `7/day`", "ratelimit.tiers.free=7/day");
    row(redis, "token bucket, 25-character prefix", "ratelimit.redis.key-prefix=" + "p".repeat(25));
    row(redis, "leaky bucket", "ratelimit.tiers.free=100/day queue 1");
    row(redis, "calendar quota", "ratelimit.tiers.free=100/month");
    for (String algorithm :
        List.of("fixed-window", "sliding-window-counter", "sliding-window-log")) {
      row(redis, algorithm, "ratelimit.defaults.algorithm=" + algorithm);
    }
    row(redis, workload -> Bucket4jPeer.PLAIN.contender(redis.port(), workload));

    Report.table("Redis memory for a caller's log, in bytes", "Requests logged", "`MEMORY USAGE`");
    Contender log =
        Starter.contender(
            "log",
            redis.port(),
            Workload.of(1, 10_000),
            "ratelimit.defaults.algorithm=sliding-window-log");
    for (int requests : List.of(100, 10_000)) {
      redis.commands().flushall();
      IntStream.range(0, requests).forEach(i -> log.admit(0));
      Report.row(requests, (double) redis.commands().memoryUsage(redis.commands().randomkey()));
    }
    log.finish().run();
  }

  private static void row(RedisServer redis, String name, String... properties)
      throws InterruptedException {
    row(redis, workload -> Starter.contender(name, redis.port(), workload, properties));
  }

  private static void row(RedisServer redis, Function<Workload, Contender> setUp)
      throws InterruptedException {
    Contender contender = setUp.apply(Workload.of(Collections.max(CALLERS), 100));
    contender.admit(0);
    List<Object> cells = new ArrayList<>(List.of(contender.name()));
    for (int callers : CALLERS) {
      redis.commands().flushall();
      double before = settledMemory(redis);
      IntStream.range(0, callers).forEach(contender::admit);
      long keys = redis.commands().dbsize();
      Assert.state(
          keys >= callers && keys % callers <= 1,
          "Each caller must have as many keys, beside the marker");
      cells.add((settledMemory(redis) - before) / callers);
    }
    Report.row(cells.toArray());
    contender.finish().run();
    redis.commands().flushall();
  }

  /** Redis finishes rehashing and trims its clients' buffers in the background. */
  private static double settledMemory(RedisServer redis) throws InterruptedException {
    Thread.sleep(1_500);
    return redis.info("memory", "used_memory:");
  }
}
