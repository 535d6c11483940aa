package dev.ratelimit.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.support.Names;
import dev.ratelimit.testing.RedisServer;
import io.github.bucket4j.BlockingBucket;
import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import io.github.resilience4j.ratelimiter.internal.AtomicRateLimiter;
import io.lettuce.core.RedisClient;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** Five nodes call providers that allow 50 a second: the 429s that they draw, and the rate used. */
final class OutboundBenchmark implements AutoCloseable {

  private static final int NODES = 5;
  private static final int LIMIT = 50;
  private static final int THREADS_OF_A_BUSY_NODE = 4;
  private static final int SECONDS = Integer.getInteger("benchmark.outbound.seconds", 12);
  private static final Duration SECOND = Duration.ofSeconds(1);
  private static final Duration MAX_WAIT = Duration.ofSeconds(30);

  /** Gives one node's way to make a call, under a fresh allowance for each key. */
  private interface Library {
    Runnable caller(int node, String url, String key);
  }

  private final List<MockProvider> providers = new ArrayList<>();
  private final List<ConfigurableApplicationContext> nodes;
  private final List<ClientHttpRequestFactory> connections =
      Stream.<ClientHttpRequestFactory>generate(JdkClientHttpRequestFactory::new)
          .limit(NODES)
          .toList();
  private final RedisClient redisClient;
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private OutboundBenchmark(RedisServer redis) throws IOException {
    for (MockProvider.Kind kind : MockProvider.Kind.values()) {
      providers.add(new MockProvider(kind, LIMIT));
    }
    redisClient = Bucket4jPeer.client(redis.port());
    String[] properties = {
      "ratelimit.redis.key-prefix=outbound",
      "ratelimit.clients.provider.urls=http://127.0.0.1:*/limited",
      "ratelimit.clients.provider.limits=" + LIMIT + "/s",
      "ratelimit.clients.provider.key=header:X-Key",
      "ratelimit.clients.roomy.urls=http://127.0.0.1:*/free/paced",
      "ratelimit.clients.roomy.limits=5000/s",
      "ratelimit.tiers.free=5000/s"
    };
    nodes =
        Stream.generate(
                () ->
                    Starter.application(redis.port(), properties)
                        .web(WebApplicationType.NONE)
                        .run())
            .limit(NODES)
            .toList();
  }

  static void run(RedisServer redis) throws IOException, InterruptedException {
    try (OutboundBenchmark benchmark = new OutboundBenchmark(redis)) {
      benchmark.timeAdded();
      benchmark.refusals();
    }
  }

  @Override
  public void close() {
    threads.shutdown();
    nodes.forEach(ConfigurableApplicationContext::close);
    providers.forEach(MockProvider::close);
    redisClient.shutdown();
  }

  private void refusals() throws InterruptedException {
    Map<String, Library> libraries = new LinkedHashMap<>();
    libraries.put(Starter.NAME, (node, url, key) -> get(paced(node), url, key));
    libraries.put("Resilience4j, the whole limit on each node", resilience4j(LIMIT));
    libraries.put("Resilience4j, a fifth on each node", resilience4j(LIMIT / NODES));
    libraries.put("Bucket4j on Redis, the limit as published", bucket4j(LIMIT, SECOND));
    libraries.put("Bucket4j on Redis, capacity 1", bucket4j(1, SECOND));
    libraries.put(
        "Bucket4j on Redis, capacity 1 and this starter's margin",
        bucket4j(1, Duration.ofMillis(1_060)));
    Report.table(
        "Five nodes call a provider that allows `%d/s`, for %d s".formatted(LIMIT, SECONDS),
        "Limiter",
        "Traffic",
        "Provider",
        "429s",
        "% of the rate used");
    for (Map.Entry<String, Library> library : libraries.entrySet()) {
      offer(library.getValue(), NODES, 1);
      for (int busyNodes : List.of(NODES, 1)) {
        List<MockProvider.Totals> totals = offer(library.getValue(), busyNodes, SECONDS);
        for (int i = 0; i < totals.size(); i++) {
          Report.row(
              library.getKey(),
              busyNodes == NODES ? "even" : "one busy node",
              Names.ofConstant(providers.get(i).kind),
              totals.get(i).refused(),
              String.format(
                  Locale.ROOT, "%.1f", 100.0 * totals.get(i).accepted() / (LIMIT * SECONDS)));
        }
      }
    }
  }

  /**
   * A busy node calls as fast as it may, and each other node once a second. All providers run at
   * once.
   */
  private List<MockProvider.Totals> offer(Library library, int busyNodes, int seconds)
      throws InterruptedException {
    AtomicBoolean running = new AtomicBoolean(true);
    List<Runnable> loops = new ArrayList<>();
    for (MockProvider provider : providers) {
      String key = UUID.randomUUID().toString();
      for (int node = 0; node < NODES; node++) {
        Runnable call = library.caller(node, provider.url("/limited"), key);
        boolean busy = node < busyNodes;
        for (int i = 0; i < (busy ? THREADS_OF_A_BUSY_NODE : 1); i++) {
          loops.add(
              () -> {
                while (running.get()) {
                  call.run();
                  LockSupport.parkNanos(busy ? 0 : SECOND.toNanos());
                }
              });
        }
      }
    }
    providers.forEach(MockProvider::reset);
    List<CompletableFuture<Void>> callers =
        loops.stream().map(loop -> CompletableFuture.runAsync(loop, threads)).toList();
    Thread.sleep(seconds * 1_000L);
    List<MockProvider.Totals> totals = providers.stream().map(MockProvider::reset).toList();
    running.set(false);
    callers.forEach(CompletableFuture::join);
    return totals;
  }

  /** The three take turns, a millisecond apart, so that none waits for a slot. */
  private void timeAdded() {
    RateLimiter limiter = nodes.get(0).getBean(RateLimiter.class);
    MockProvider provider = providers.get(0);
    List<Runnable> calls =
        List.of(
            get(plain(0), provider.url("/free/plain"), ""),
            get(paced(0), provider.url("/free/paced"), ""),
            () -> limiter.tryAcquire("plan", "caller"));
    List<Histogram> nanos = Stream.generate(() -> new Histogram(3)).limit(calls.size()).toList();
    int rounds = 250 * SECONDS;
    for (int round = -rounds; round < rounds; round++) {
      for (int i = 0; i < calls.size(); i++) {
        LockSupport.parkNanos(1_000_000);
        long start = System.nanoTime();
        calls.get(i).run();
        if (round >= 0) {
          nanos.get(i).recordValue(System.nanoTime() - start);
        }
      }
    }
    List<Double> medians =
        nanos.stream().map(times -> (double) times.getValueAtPercentile(50) / 1e3).toList();
    Report.table("A call that need not wait", "", "Median, µs");
    Report.row("Without the limiter", medians.get(0));
    Report.row("With it", medians.get(1));
    Report.row("Time added", medians.get(1) - medians.get(0));
    Report.row("One `tryAcquire` on Redis", medians.get(2));
  }

  private Library resilience4j(int perNode) {
    RateLimiterConfig config =
        RateLimiterConfig.custom()
            .limitForPeriod(perNode)
            .limitRefreshPeriod(SECOND)
            .timeoutDuration(MAX_WAIT)
            .build();
    return (node, url, key) ->
        after(new AtomicRateLimiter(key, config)::acquirePermission, get(plain(node), url, key));
  }

  /** Its blocking API reserves a token and sleeps until then, with one connection for each node. */
  private Library bucket4j(int capacity, Duration period) {
    BucketConfiguration limit =
        BucketConfiguration.builder()
            .addLimit(rate -> rate.capacity(capacity).refillGreedy(LIMIT, period))
            .build();
    var managers =
        Stream.generate(() -> Bucket4jLettuce.casBasedBuilder(redisClient).build())
            .limit(NODES)
            .toList();
    return (node, url, key) -> {
      BlockingBucket bucket =
          managers.get(node).builder().build(key.getBytes(UTF_8), () -> limit).asBlocking();
      return after(() -> bucket.consumeUninterruptibly(1), get(plain(node), url, key));
    };
  }

  private RestClient paced(int node) {
    return nodes
        .get(node)
        .getBean(RestClient.Builder.class)
        .requestFactory(connections.get(node))
        .build();
  }

  private RestClient plain(int node) {
    return RestClient.builder().requestFactory(connections.get(node)).build();
  }

  private static Runnable get(RestClient client, String url, String key) {
    return () ->
        client
            .get()
            .uri(url)
            .header("X-Key", key)
            .exchange((request, response) -> response.getStatusCode());
  }

  private static Runnable after(Runnable wait, Runnable call) {
    return () -> {
      wait.run();
      call.run();
    };
  }
}
