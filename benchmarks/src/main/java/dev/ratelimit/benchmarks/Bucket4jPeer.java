package dev.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisServer;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.AsyncBucketProxy;
import io.github.bucket4j.distributed.BucketProxy;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.distributed.proxy.RemoteAsyncBucketBuilder;
import io.github.bucket4j.distributed.proxy.RemoteBucketBuilder;
import io.github.bucket4j.distributed.proxy.optimization.DelayParameters;
import io.github.bucket4j.distributed.proxy.optimization.Optimization;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/** Bucket4j at its best: one shared Lettuce connection, and each key's proxy built once. */
enum Bucket4jPeer {
  PLAIN("Bucket4j", Optimization.NONE_OPTIMIZED),
  BATCHING("Bucket4j, batching", Optimizations.batching()),
  /** Each node can overshoot by the tokens that it keeps to itself. */
  DELAYING(
      "Bucket4j, delaying 100 tokens or 1 s",
      Optimizations.delaying(new DelayParameters(100, Duration.ofSeconds(1)))),
  LONG_DELAYING(
      "Bucket4j, delaying 100,000 tokens or 10 s",
      Optimizations.delaying(new DelayParameters(100_000, Duration.ofSeconds(10))));

  private final String title;

  @SuppressWarnings("ImmutableEnumChecker")
  private final Optimization optimization;

  Bucket4jPeer(String title, Optimization optimization) {
    this.title = title;
    this.optimization = optimization;
  }

  Contender contender(int port, Workload workload) {
    RedisClient client = client(port);
    return contender(client, Bucket4jLettuce.casBasedBuilder(client), workload);
  }

  Contender contender(RedisCluster cluster, Workload workload) {
    RedisClusterClient client = RedisClusterClient.create("redis://" + cluster.addresses().get(0));
    return contender(client, Bucket4jLettuce.casBasedBuilder(client), workload);
  }

  /**
   * Lock-free buckets in a bounded cache. Letting idle ones go, as this starter does, costs time.
   */
  static Contender inCaffeine(Workload workload, boolean expiring) {
    var limit = limit(workload).getBandwidths()[0];
    Caffeine<Object, Object> cache = Caffeine.newBuilder().maximumSize(250_000);
    LoadingCache<String, Bucket> buckets =
        (expiring ? cache.expireAfterAccess(Duration.ofDays(1)) : cache)
            .build(key -> Bucket.builder().addLimit(limit).build());
    List<String> keys = workload.keyNames();
    return new Contender(
        "Bucket4j in Caffeine" + (expiring ? "" : ", without expiry"),
        key -> buckets.get(keys.get(key)).tryConsume(1),
        () -> {});
  }

  /** Its {@code asAsync()} API. */
  ReactiveBenchmark.Limiter asynchronous(int port, Workload workload) {
    RedisClient client = client(port);
    RemoteAsyncBucketBuilder<byte[]> builder =
        manager(Bucket4jLettuce.casBasedBuilder(client))
            .asAsync()
            .builder()
            .withOptimization(optimization);
    CompletableFuture<BucketConfiguration> limit =
        CompletableFuture.completedFuture(limit(workload));
    List<AsyncBucketProxy> buckets =
        workload.keyNames().stream().map(key -> builder.build(stored(key), () -> limit)).toList();
    return new ReactiveBenchmark.Limiter(
        title, key -> Mono.fromFuture(buckets.get(key).tryConsume(1)), client::shutdown);
  }

  /** The same three limits as {@link AlgorithmBenchmark} gives the starter. */
  Contender withThreeLimits(int port, Workload workload) {
    RedisClient client = client(port);
    BucketConfiguration limits =
        BucketConfiguration.builder()
            .addLimit(rate -> rate.capacity(10_000).refillGreedy(10_000, Duration.ofMinutes(1)))
            .addLimit(rate -> rate.capacity(10_000).refillGreedy(10_000, Duration.ofDays(1)))
            .addLimit(rate -> rate.capacity(100_000).refillIntervally(100_000, Duration.ofDays(30)))
            .build();
    List<BucketProxy> buckets =
        buckets(Bucket4jLettuce.casBasedBuilder(client), workload, "/3", limits);
    return new Contender(
        title + ", the same three limits", key -> buckets.get(key).tryConsume(1), client::shutdown);
  }

  /** Returns each key's bucket. */
  List<BucketProxy> buckets(RedisClient client, Workload workload) {
    return buckets(Bucket4jLettuce.casBasedBuilder(client), workload, "", limit(workload));
  }

  static RedisClient client(int port) {
    return RedisClient.create(RedisURI.create(RedisServer.HOST, port));
  }

  private Contender contender(
      AbstractRedisClient client,
      Bucket4jLettuce.LettuceBasedProxyManagerBuilder<byte[]> manager,
      Workload workload) {
    List<BucketProxy> buckets = buckets(manager, workload, "", limit(workload));
    return new Contender(title, key -> buckets.get(key).tryConsume(1), client::shutdown);
  }

  private List<BucketProxy> buckets(
      Bucket4jLettuce.LettuceBasedProxyManagerBuilder<byte[]> manager,
      Workload workload,
      String keySuffix,
      BucketConfiguration limits) {
    RemoteBucketBuilder<byte[]> builder = manager(manager).builder().withOptimization(optimization);
    return workload.keyNames().stream()
        .map(key -> builder.build(stored(key + keySuffix), () -> limits))
        .toList();
  }

  private byte[] stored(String key) {
    return (name().charAt(0) + ":" + key).getBytes(UTF_8);
  }

  private static ProxyManager<byte[]> manager(
      Bucket4jLettuce.LettuceBasedProxyManagerBuilder<byte[]> builder) {
    return builder
        .expirationAfterWrite(
            ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(
                Duration.ofSeconds(10)))
        .build();
  }

  private static BucketConfiguration limit(Workload workload) {
    return BucketConfiguration.builder()
        .addLimit(
            rate ->
                rate.capacity(workload.perDay())
                    .refillGreedy(workload.perDay(), Duration.ofDays(1)))
        .build();
  }
}
