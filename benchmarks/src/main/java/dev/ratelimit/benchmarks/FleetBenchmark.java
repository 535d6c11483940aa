package dev.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.testing.RedisServer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;

/** What five nodes admit of twice the limit, in each consistency, over ten periods. */
final class FleetBenchmark {
  private static final int NODES = 5;
  private static final int LIMIT = 2_000;
  private static final int SECONDS = 10;
  private static final List<String> ALGORITHMS =
      List.of("token-bucket", "fixed-window", "sliding-window-counter");
  private static final List<String> CONSISTENCIES = List.of("exact", "leased", "async");

  private FleetBenchmark() {}

  static void run(RedisServer redis) {
    List<String> properties = new ArrayList<>(List.of("ratelimit.redis.key-prefix=fleet"));
    for (String algorithm : ALGORITHMS) {
      for (String consistency : CONSISTENCIES) {
        String policy = "ratelimit.policies." + algorithm + consistency;
        properties.addAll(
            List.of(
                policy + ".limits=" + LIMIT + "/s",
                policy + ".algorithm=" + algorithm,
                policy + ".consistency=" + consistency));
      }
    }
    List<ConfigurableApplicationContext> nodes =
        Stream.generate(
                () ->
                    Starter.application(redis.port(), properties.toArray(String[]::new))
                        .web(WebApplicationType.NONE)
                        .run())
            .limit(NODES)
            .toList();
    List<RateLimiter> limiters =
        nodes.stream().map(node -> node.getBean(RateLimiter.class)).toList();
    offer(limiters, ALGORITHMS.get(0), 20, 3);
    Report.table(
        "Five nodes, offered twice `2000/s`",
        "Algorithm",
        "Traffic",
        "Consistency",
        "Admitted",
        "% of exact",
        "Most in one clock second");
    for (String algorithm : ALGORITHMS) {
      for (int percentToOne : List.of(20, 90)) {
        Map<String, AtomicLongArray> admitted = offer(limiters, algorithm, percentToOne, SECONDS);
        double exact = bySecond(requireNonNull(admitted.get("exact"))).sum();
        admitted.forEach(
            (consistency, counts) ->
                Report.row(
                    algorithm,
                    percentToOne == 20 ? "even" : "90% to one",
                    consistency,
                    (double) bySecond(counts).sum(),
                    String.format(Locale.ROOT, "%.1f", 100 * bySecond(counts).sum() / exact),
                    (double) bySecond(counts).max().orElseThrow()));
      }
    }
    nodes.forEach(Starter::finish);
  }

  /** Offers the same traffic to each consistency at once, from the start of a second. */
  private static Map<String, AtomicLongArray> offer(
      List<RateLimiter> limiters, String algorithm, int percentToOne, int seconds) {
    long startMicros = (MicroClock.SYSTEM.nowMicros() / 1_000_000 + 1) * 1_000_000;
    Map<String, AtomicLongArray> admitted = new LinkedHashMap<>();
    CONSISTENCIES.forEach(consistency -> admitted.put(consistency, new AtomicLongArray(seconds)));
    ExecutorService clients = Executors.newFixedThreadPool(32);
    Random random = new Random(1);
    List<CompletableFuture<Void>> requests = new ArrayList<>();
    for (long i = 0; i < 2L * LIMIT * seconds; i++) {
      long dueMicros = startMicros + i * 1_000_000 / (2 * LIMIT);
      LockSupport.parkNanos((dueMicros - MicroClock.SYSTEM.nowMicros()) * 1_000);
      RateLimiter node =
          limiters.get(random.nextInt(100) < percentToOne ? 0 : 1 + random.nextInt(NODES - 1));
      admitted.forEach(
          (consistency, counts) ->
              requests.add(
                  CompletableFuture.runAsync(
                      () -> {
                        boolean allowed =
                            node.tryAcquire(algorithm + consistency, "from-" + startMicros)
                                .allowed();
                        long second = (MicroClock.SYSTEM.nowMicros() - startMicros) / 1_000_000;
                        if (allowed && second >= 0 && second < seconds) {
                          counts.incrementAndGet((int) second);
                        }
                      },
                      clients)));
    }
    requests.forEach(CompletableFuture::join);
    clients.shutdown();
    return admitted;
  }

  private static LongStream bySecond(AtomicLongArray counts) {
    return IntStream.range(0, counts.length()).mapToLong(counts::get);
  }
}
