package dev.ratelimit.benchmarks;

import dev.ratelimit.Permit;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisServer;
import java.util.List;

/** Each kind of limit over 10,000 keys. */
final class AlgorithmBenchmark {

  private static final Workload WORKLOAD = Workload.of(10_000, 10_000);

  private AlgorithmBenchmark() {}

  static void run(RedisServer redis) throws Exception {
    ApiBenchmark.run(
        redis,
        "Algorithms, 10,000 keys",
        WORKLOAD,
        List.of(
            limited(redis, "token-bucket", "10000/day"),
            // Fast enough that no request waits: it is the decision that is timed.
            limited(redis, "leaky-bucket", "1000000/s queue 1000"),
            limited(redis, "fixed-window", "10000/day"),
            limited(redis, "fixed-window", "10000/month"),
            limited(redis, "sliding-window-counter", "10000/day"),
            limited(redis, "sliding-window-log", "10000/day"),
            // Entries expire all the time.
            limited(redis, "sliding-window-log", "10000/s"),
            limited(redis, "token-bucket", "10000/min, 10000/day, 100000/month"),
            Starter.contender(
                "`64 concurrent`, acquired and released",
                redis.port(),
                WORKLOAD,
                AlgorithmBenchmark::holdAndRelease,
                "ratelimit.tiers.free=64 concurrent"),
            Bucket4jPeer.PLAIN.contender(redis.port(), WORKLOAD),
            Bucket4jPeer.PLAIN.withThreeLimits(redis.port(), WORKLOAD),
            RedissonPeer.contender(redis, WORKLOAD)));
  }

  private static Contender limited(RedisServer redis, String algorithm, String limits) {
    return Starter.contender(
        (limits.equals("10000/month") ? "calendar quota" : algorithm) + " `" + limits + "`",
        redis.port(),
        WORKLOAD,
        "ratelimit.defaults.algorithm=" + algorithm,
        "ratelimit.tiers.free=" + limits);
  }

  private static boolean holdAndRelease(RateLimiter limiter, String key) {
    try (Permit permit = limiter.acquire("plan", key)) {
      return permit.allowed();
    }
  }
}
