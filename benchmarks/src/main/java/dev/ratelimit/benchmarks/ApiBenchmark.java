package dev.ratelimit.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Decisions through each limiter's own API. */
final class ApiBenchmark {
  private ApiBenchmark() {}

  static void run(RedisServer redis, String title, Workload workload, List<Contender> contenders)
      throws Exception {
    Map<Contender, Workload> entries = new LinkedHashMap<>();
    contenders.forEach(contender -> entries.put(contender, workload));
    run(List.of(redis), title, entries);
  }

  static void run(List<RedisServer> servers, String title, Map<Contender, Workload> entries)
      throws Exception {
    entries.forEach(
        (contender, workload) -> {
          if (workload.refused()) {
            contender.admit(0);
          }
        });
    // Among many busy threads, the compiler's would hardly get to run.
    for (Map.Entry<Contender, Workload> entry : entries.entrySet()) {
      Round.run(entry.getKey(), entry.getValue(), servers, Duration.ofSeconds(1));
      Round.run(
          entry.getKey(), entry.getValue().on(1, Thread::new), servers, Duration.ofSeconds(2));
    }
    Map<Contender, List<Round>> results =
        Rounds.run(
            List.copyOf(entries.keySet()),
            (contender, length) -> {
              Workload workload = requireNonNull(entries.get(contender));
              if (!workload.leadIn().isZero()) {
                Round.run(contender, workload, servers, workload.leadIn());
              }
              return Round.run(contender, workload, servers, length);
            },
            Round::perSecond);
    Report.table(
        title,
        "Limiter",
        "Decisions a second",
        "p50 µs",
        "p99 µs",
        "Redis CPU µs",
        "Scripts a second");
    results.forEach(
        (contender, rounds) -> {
          Round median = Rounds.median(rounds);
          Report.row(
              contender.name(),
              Rounds.speeds(rounds, Round::perSecond),
              median.p50Micros(),
              median.p99Micros(),
              median.redisCpuMicros(),
              String.format(Locale.ROOT, "%,.0f", median.scriptsPerSecond()));
          Chart.add(title, contender.name(), median.perSecond());
          contender.finish().run();
        });
    servers.forEach(server -> server.commands().flushall());
  }
}
