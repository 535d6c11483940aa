package dev.ratelimit.benchmarks;

import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.util.Assert;

/** What is easily left slow. */
record ScaleBenchmark(RedisServer redis) {
  private static final Workload USUAL = Workload.MANY_KEYS;

  void keysAndClients() throws Exception {
    Map<Contender, Workload> entries = new LinkedHashMap<>();
    for (int keys : List.of(10_000, 100_000, 1_000_000)) {
      // Low enough that each key is still stored when its turn comes again.
      Workload workload = Workload.of(keys, 2_000_000_000L / keys / 10);
      entries.put(
          Starter.contender(String.format(Locale.ROOT, "%,d keys", keys), redis.port(), workload),
          workload);
    }
    entries.put(
        Starter.contender(
            "10,000 keys, Jedis", redis.port(), USUAL, "spring.data.redis.client-type=jedis"),
        USUAL);
    ApiBenchmark.run(List.of(redis), "Keys and clients", entries);
  }

  /** Exposing the endpoint is what turns the top keys on. */
  void topKeys() throws Exception {
    Map<Contender, Workload> entries = new LinkedHashMap<>();
    for (String mode : List.of("exact", "leased")) {
      String consistency = "ratelimit.defaults.consistency=" + mode;
      entries.put(Starter.contender(mode, redis.port(), USUAL, consistency), USUAL);
      Contender watched =
          Starter.contender(
              mode + ", with top keys",
              redis.port(),
              USUAL,
              consistency,
              "management.endpoints.web.exposure.include=ratelimit");
      entries.put(posting(watched), USUAL);
    }
    ApiBenchmark.run(List.of(redis), "Top keys", entries);
  }

  /** Checks at the finish, since Redis is emptied after it. */
  private Contender posting(Contender contender) {
    return new Contender(
        contender.name(),
        contender.tryAcquire(),
        () -> {
          Assert.state(
              !redis.commands().keys("*:top").isEmpty(), "No node has posted its top keys");
          contender.finish().run();
        });
  }

  void cluster() throws Exception {
    try (RedisCluster cluster = new RedisCluster(false)) {
      // Replicas would compete for the same cores, which they do not in production.
      List<RedisServer> masters = cluster.masters();
      masters.stream().map(cluster::replicaOf).forEach(RedisServer::stop);
      String nodes = "spring.data.redis.cluster.nodes=" + masters.get(0).address();
      Map<Contender, Workload> entries = new LinkedHashMap<>();
      for (int threads : List.of(64, 512)) {
        Workload workload = USUAL.on(threads, Thread::new);
        String suffix = ", " + threads + " threads";
        entries.put(Starter.contender(Starter.NAME + suffix, 0, workload, nodes), workload);
        Contender peer = Bucket4jPeer.PLAIN.contender(cluster, workload);
        entries.put(
            new Contender(peer.name() + suffix, peer.tryAcquire(), peer.finish()), workload);
      }
      ApiBenchmark.run(masters, "Cluster of three masters", entries);
    }
  }

  void network() throws Exception {
    try (SlowProxy proxy = new SlowProxy(redis.port(), Duration.ofMillis(1))) {
      Workload alone = USUAL.on(1, Thread::new);
      Map<Contender, Workload> entries = new LinkedHashMap<>();
      entries.put(Starter.contender(Starter.NAME + ", one thread", proxy.port(), alone), alone);
      entries.put(Starter.contender(Starter.NAME, proxy.port(), USUAL), USUAL);
      entries.put(
          Starter.contender(
              Starter.NAME + ", Jedis", proxy.port(), USUAL, "spring.data.redis.client-type=jedis"),
          USUAL);
      entries.put(Bucket4jPeer.PLAIN.contender(proxy.port(), USUAL), USUAL);
      ApiBenchmark.run(List.of(redis), "1 ms each way", entries);
    }
  }

  void virtualThreads() throws Exception {
    if (Runtime.version().feature() < 21) {
      Report.line("\nVirtual threads need JDK 21 or later.");
      return;
    }
    Workload workload = USUAL.on(1_000, new VirtualThreadTaskExecutor().getVirtualThreadFactory());
    ApiBenchmark.run(
        redis,
        "1,000 virtual threads",
        workload,
        List.of(
            Starter.contender(Starter.NAME, redis.port(), workload),
            Bucket4jPeer.PLAIN.contender(redis.port(), workload),
            IncrPeer.contender(redis, workload)));
  }
}
