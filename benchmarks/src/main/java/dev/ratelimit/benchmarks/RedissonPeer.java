package dev.ratelimit.benchmarks;

import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import org.redisson.Redisson;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/**
 * Redisson's limiter, which is a log, with a connection for each thread and each key set up once.
 */
final class RedissonPeer {

  private RedissonPeer() {}

  static Contender contender(RedisServer redis, Workload workload) {
    Config config = new Config();
    config
        .useSingleServer()
        .setAddress("redis://" + RedisServer.HOST + ":" + redis.port())
        .setConnectionPoolSize(workload.threads())
        .setConnectionMinimumIdleSize(workload.threads());
    RedissonClient client = Redisson.create(config);
    List<RRateLimiter> limiters =
        workload.keyNames().stream().map(key -> client.getRateLimiter("r:" + key)).toList();
    limiters.forEach(
        limiter -> limiter.trySetRate(RateType.OVERALL, workload.perDay(), Duration.ofDays(1)));
    return new Contender("Redisson", key -> limiters.get(key).tryAcquire(), client::shutdown);
  }
}
