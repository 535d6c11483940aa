package dev.ratelimit.benchmarks;

import dev.ratelimit.testing.RedisServer;
import java.util.List;

/** The token bucket beside the peers, in each consistency. */
record PeerBenchmark(RedisServer redis) {

  void exact(String title, Workload workload) throws Exception {
    ApiBenchmark.run(
        redis,
        title,
        workload,
        List.of(
            Starter.contender(Starter.NAME, redis.port(), workload),
            Bucket4jPeer.PLAIN.contender(redis.port(), workload),
            Bucket4jPeer.BATCHING.contender(redis.port(), workload),
            RedissonPeer.contender(redis, workload),
            GatewayPeer.contender(redis, workload),
            IncrPeer.contender(redis, workload)));
  }

  void leased(String title, Workload workload) throws Exception {
    ApiBenchmark.run(
        redis,
        title,
        workload,
        List.of(
            Starter.contender(
                Starter.NAME + ", leased",
                redis.port(),
                workload,
                "ratelimit.defaults.consistency=leased"),
            Starter.contender(
                Starter.NAME + ", async",
                redis.port(),
                workload,
                "ratelimit.defaults.consistency=async"),
            Bucket4jPeer.DELAYING.contender(redis.port(), workload),
            Bucket4jPeer.LONG_DELAYING.contender(redis.port(), workload)));
  }

  void inMemory(String title, Workload workload) throws Exception {
    ApiBenchmark.run(
        redis,
        title,
        workload,
        List.of(
            Starter.contender(Starter.NAME, redis.port(), workload, "ratelimit.store=memory"),
            Bucket4jPeer.inCaffeine(workload, true),
            Bucket4jPeer.inCaffeine(workload, false)));
  }
}
