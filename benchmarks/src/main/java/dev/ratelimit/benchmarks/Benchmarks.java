package dev.ratelimit.benchmarks;

import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.springframework.util.Assert;

/** Runs the parts whose names contain a match of the first argument. */
public final class Benchmarks {
  private interface Part {
    void run(String title) throws Exception;
  }

  private Benchmarks() {}

  public static void main(String[] args) throws Exception {
    Predicate<String> chosen =
        Pattern.compile(args.length > 0 ? args[0] : ".", Pattern.CASE_INSENSITIVE).asPredicate();
    try (RedisServer redis = RedisServer.process()) {
      Report.line(
          "%d cores, %s, Java %s, Redis %s"
              .formatted(
                  Runtime.getRuntime().availableProcessors(),
                  System.getProperty("os.arch"),
                  Runtime.version(),
                  redis
                      .commands()
                      .info("server")
                      .replaceAll("(?s).*redis_version:(\\S+).*", "$1")));
      Map<String, Part> parts = parts(redis);
      Assert.isTrue(
          parts.keySet().stream().anyMatch(chosen),
          "No part matches benchmark.only. The parts are: " + String.join("; ", parts.keySet()));
      for (Map.Entry<String, Part> part : parts.entrySet()) {
        if (chosen.test(part.getKey())) {
          part.getValue().run(part.getKey());
          Report.save();
        }
      }
    }
  }

  private static Map<String, Part> parts(RedisServer redis) {
    PeerBenchmark peers = new PeerBenchmark(redis);
    ScaleBenchmark scale = new ScaleBenchmark(redis);
    Map<String, Part> parts = new LinkedHashMap<>();
    parts.put("Exact, 10,000 keys", title -> peers.exact(title, Workload.MANY_KEYS));
    parts.put("Exact, one hot key", title -> peers.exact(title, Workload.HOT_KEY));
    parts.put(
        "Exact, one thread", title -> peers.exact(title, Workload.MANY_KEYS.on(1, Thread::new)));
    parts.put("Exact, one refused key", title -> peers.exact(title, Workload.REFUSED_KEY));
    parts.put(
        "Reactive, 10,000 keys", title -> ReactiveBenchmark.run(redis, title, Workload.MANY_KEYS));
    parts.put(
        "Reactive, one hot key", title -> ReactiveBenchmark.run(redis, title, Workload.HOT_KEY));
    parts.put("Leased, 10,000 keys", title -> peers.leased(title, Workload.MANY_KEYS));
    parts.put(
        "Leased, 10,000 keys, sustained",
        title -> peers.leased(title, Workload.MANY_KEYS.after(Duration.ofSeconds(3))));
    parts.put("Leased, one hot key", title -> peers.leased(title, Workload.HOT_KEY));
    parts.put("Memory store, 10,000 keys", title -> peers.inMemory(title, Workload.MANY_KEYS));
    parts.put("Memory store, one hot key", title -> peers.inMemory(title, Workload.HOT_KEY));
    parts.put("HTTP", title -> HttpBenchmark.run(redis));
    parts.put("Gateway", title -> GatewayBenchmark.run(redis));
    parts.put("Accuracy", title -> FleetBenchmark.run(redis));
    parts.put("Calling out", title -> OutboundBenchmark.run(redis));
    parts.put("Keys and clients", title -> scale.keysAndClients());
    parts.put("Contracts and overrides", new BillingBenchmark(redis)::run);
    parts.put("Top keys", title -> scale.topKeys());
    parts.put("Cluster", title -> scale.cluster());
    parts.put("1 ms each way", title -> scale.network());
    parts.put("Virtual threads", title -> scale.virtualThreads());
    parts.put("Algorithms", title -> AlgorithmBenchmark.run(redis));
    parts.put("Redis memory", title -> MemoryBenchmark.run(redis));
    return parts;
  }
}
