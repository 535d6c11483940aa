package dev.ratelimit.benchmarks;

import dev.ratelimit.testing.RedisServer;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Runs the workloads whose names contain a match of the first argument. */
public final class Benchmarks {

  private Benchmarks() {}

  public static void main(String[] args) throws Exception {
    Predicate<String> chosen = Pattern.compile(args.length > 0 ? args[0] : ".").asPredicate();
    try (RedisServer redis = RedisServer.process()) {
      System.out.printf(
          "%d cores, %s, Java %s, Redis %s%n",
          Runtime.getRuntime().availableProcessors(),
          System.getProperty("os.arch"),
          Runtime.version(),
          redis.commands().info("server").replaceAll("(?s).*redis_version:(\\S+).*", "$1"));
      for (Workload workload : Workload.ALL) {
        if (chosen.test(workload.name())) {
          ApiBenchmark.run(
              redis,
              workload.name(),
              workload,
              List.of(
                  Starter.contender("this starter", redis, workload),
                  Bucket4jPeer.contender(redis, workload, false),
                  Bucket4jPeer.contender(redis, workload, true)));
        }
      }
      if (chosen.test("algorithms")) {
        AlgorithmBenchmark.run(redis);
      }
      if (chosen.test("memory")) {
        MemoryBenchmark.run(redis);
      }
      if (chosen.test("HTTP")) {
        HttpBenchmark.run(redis);
      }
    }
  }
}
