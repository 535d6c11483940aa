package dev.ratelimit.benchmarks;

import dev.ratelimit.testing.RedisServer;
import java.util.List;
import java.util.Map;

/** Decisions through each limiter's own API. */
final class ApiBenchmark {

  private ApiBenchmark() {}

  static void run(RedisServer redis, String title, Workload workload, List<Contender> contenders)
      throws Exception {
    if (workload.refused()) {
      contenders.forEach(contender -> contender.admit(0));
    }
    Map<Contender, List<Round>> results =
        Rounds.run(
            contenders,
            (contender, length) -> Round.run(contender, workload, redis, length),
            Round::perSecond);
    Report.table(title, "Limiter", "Decisions a second", "p50 µs", "p99 µs", "Redis CPU µs");
    results.forEach(
        (contender, rounds) -> {
          Round median = Rounds.median(rounds);
          Report.row(
              contender.name(),
              Rounds.speeds(rounds, Round::perSecond),
              median.p50Micros(),
              median.p99Micros(),
              median.redisCpuMicros());
          contender.finish().run();
        });
    redis.commands().flushall();
  }
}
