package dev.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.testing.RedisServer;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.BucketProxy;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.distributed.proxy.RemoteBucketBuilder;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;

/** Bucket4j on Lettuce at its best: one shared connection, and each key's proxy built once. */
final class Bucket4jPeer {

  private Bucket4jPeer() {}

  static Contender contender(RedisServer redis, Workload workload, boolean batching) {
    RedisClient client = RedisClient.create(RedisURI.create(RedisServer.HOST, redis.port()));
    ProxyManager<byte[]> proxies =
        Bucket4jLettuce.casBasedBuilder(client)
            .expirationAfterWrite(
                ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(
                    Duration.ofSeconds(10)))
            .build();
    BucketConfiguration limit =
        BucketConfiguration.builder()
            .addLimit(
                rate ->
                    rate.capacity(workload.perDay())
                        .refillGreedy(workload.perDay(), Duration.ofDays(1)))
            .build();
    RemoteBucketBuilder<byte[]> builder =
        batching ? proxies.builder().withOptimization(Optimizations.batching()) : proxies.builder();
    String prefix = batching ? "b:" : "p:";
    List<BucketProxy> buckets =
        workload.keyNames().stream()
            .map(key -> builder.build((prefix + key).getBytes(UTF_8), () -> limit))
            .toList();
    return new Contender(
        batching ? "Bucket4j, batching" : "Bucket4j",
        key -> buckets.get(key).tryConsume(1),
        client::shutdown);
  }
}
