package dev.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Decision;
import dev.ratelimit.reactive.ReactiveRateLimiter;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.Assert;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The asynchronous APIs, with 200 calls in flight and no thread that waits. */
final class ReactiveBenchmark {

  private static final int IN_FLIGHT = 200;

  /** {@code tryAcquire} charges 1 to the key of that number. */
  record Limiter(String name, IntFunction<Mono<Boolean>> tryAcquire, Runnable finish) {}

  private ReactiveBenchmark() {}

  static void run(RedisServer redis, String title, Workload workload) throws Exception {
    ConfigurableApplicationContext context = start(redis, workload, "exact");
    Function<String, Mono<Boolean>> gateways =
        GatewayPeer.limiter(context.getBean(LettuceConnectionFactory.class), workload);
    List<String> keys = workload.keyNames();
    List<Limiter> limiters =
        List.of(
            ours(Starter.NAME, context, keys),
            ours(Starter.NAME + ", leased", start(redis, workload, "leased"), keys),
            Bucket4jPeer.PLAIN.asynchronous(redis.port(), workload),
            Bucket4jPeer.BATCHING.asynchronous(redis.port(), workload),
            new Limiter("Spring Cloud Gateway", key -> gateways.apply(keys.get(key)), () -> {}));
    Map<Limiter, List<Double>> results =
        Rounds.run(
            limiters,
            (limiter, length) -> decide(limiter, workload.keys(), length),
            speed -> speed);
    Report.table(title, "Limiter", "Decisions a second");
    results.forEach(
        (limiter, speeds) -> {
          Report.row(limiter.name(), Rounds.speeds(speeds, speed -> speed));
          Chart.add(title, limiter.name(), Rounds.median(speeds));
          limiter.finish().run();
        });
    redis.commands().flushall();
  }

  private static ConfigurableApplicationContext start(
      RedisServer redis, Workload workload, String consistency) {
    return Starter.application(
            redis.port(),
            "ratelimit.tiers.free=" + workload.perDay() + "/day",
            "ratelimit.defaults.consistency=" + consistency)
        .web(WebApplicationType.NONE)
        .run();
  }

  private static Limiter ours(
      String name, ConfigurableApplicationContext context, List<String> keys) {
    ReactiveRateLimiter limiter = context.getBean(ReactiveRateLimiter.class);
    return new Limiter(
        name,
        key -> limiter.tryAcquire("plan", keys.get(key)).map(Decision::allowed),
        () -> Starter.finish(context));
  }

  private static double decide(Limiter limiter, int keys, Duration length) {
    long start = System.nanoTime();
    Mono<Long> oneAfterAnother =
        Mono.defer(() -> limiter.tryAcquire().apply(ThreadLocalRandom.current().nextInt(keys)))
            .doOnNext(allowed -> Assert.state(allowed, "A request within its limit was refused"))
            .repeat(() -> System.nanoTime() - start < length.toNanos())
            .count()
            .subscribeOn(Schedulers.parallel());
    long calls =
        requireNonNull(
            Flux.range(0, IN_FLIGHT).flatMap(i -> oneAfterAnother).reduce(Long::sum).block());
    return (double) calls * 1e9 / (double) (System.nanoTime() - start);
  }
}
