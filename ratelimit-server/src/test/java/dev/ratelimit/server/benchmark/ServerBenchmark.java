package dev.ratelimit.server.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.server.Http;
import dev.ratelimit.server.system.Program;
import dev.ratelimit.support.Lists;
import dev.ratelimit.testing.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Measures the packaged server on a Redis of its own, against {@link ConstantServer}. It runs only
 * by name.
 */
class ServerBenchmark {

  private static final String JAR = "target/ratelimit-server.jar";
  private static final String HEAP = "-Xmx256m";

  private interface Throughput {
    double measure() throws IOException;
  }

  /** One row of the report. The client is null where only a tool makes the load. */
  private record Case(String name, String load, Throughput throughput, Callable<Client> client) {}

  private final Load load = new Load(Integer.getInteger("seconds", 6));
  private final int http = Program.freePort();
  private final int grpc = Program.freePort();
  private final int management = Program.freePort();

  @Test
  void eachInterfaceIsMeasuredAgainstAConstantAnswer() throws IOException {
    List<Case> cases =
        List.of(
            overHttp("/forward-auth", key -> forwarded("/forward-auth", key)),
            overHttp("/auth-request", key -> forwarded("/auth-request", key)),
            overHttp("/v1/acquire", ServerBenchmark::acquire),
            new Case(
                "gRPC",
                "own client, 10,000 keys",
                () -> load.grpc(grpc),
                () -> new GrpcClient(grpc)),
            new Case("gRPC", "h2load, one key", () -> load.h2load(grpc), null));
    StringBuilder report =
        new StringBuilder(
            "| Interface | Load | Requests/s | Constant answer | Share | Single requests/s | p99 at half of that |\n| --- | --- | ---: | ---: | ---: | ---: | ---: |\n");
    try (RedisServer redis = RedisServer.process()) {
      List<Double> constant;
      try (Program unused =
          start(
              redis,
              "-cp",
              JAR,
              "-Dloader.path=target/test-classes",
              "-Dloader.main=" + ConstantServer.class.getName(),
              "org.springframework.boot.loader.launch.PropertiesLauncher")) {
        constant = throughputs(cases);
      }
      assertThat(redis.commands().keys("*caller-*")).as("counts of the constant server").isEmpty();

      long startNanos = System.nanoTime();
      try (Program server = start(redis, "-jar", JAR)) {
        String started =
            "Start-up: %.1f s. Resident memory with %s: %d MB after start-up"
                .formatted((System.nanoTime() - startNanos) / 1e9, HEAP, residentMegabytes(server));
        List<Double> exact = throughputs(cases);
        for (int i = 0; i < cases.size(); i++) {
          Case row = cases.get(i);
          report.append(
              String.format(
                  Locale.ROOT,
                  "| %s | %s | %,.0f | %,.0f | %.0f%% | %s |%n",
                  row.name(),
                  row.load(),
                  exact.get(i),
                  constant.get(i),
                  100 * exact.get(i) / constant.get(i),
                  row.client() == null ? "|" : cells(load.latency(row.client()))));
        }
        report.append(
            "%n%s, %d MB after the load.%n".formatted(started, residentMegabytes(server)));
        report.append(
            "Keys in Redis: %d. %d cores, Java %s.%n"
                .formatted(
                    redis.commands().dbsize(),
                    Runtime.getRuntime().availableProcessors(),
                    Runtime.version()));
        System.out.println(report);
        Files.writeString(Path.of("target", "benchmark.md"), report);
        assertThat(server.output())
            .as("every decision was Redis's")
            .doesNotContain("Redis is not counting");
        assertThat(Http.at(management).get("/actuator/prometheus").body())
            .contains("ratelimit_server_late_total 0.0");
      }
    }
  }

  private static String cells(Load.Latency latency) {
    return String.format(Locale.ROOT, "%,.0f | %.1f ms", latency.perSecond(), latency.p99Millis());
  }

  /** Runs every case twice, since the first round is for the JIT compiler. */
  private static List<Double> throughputs(List<Case> cases) throws IOException {
    List<Double> results = new ArrayList<>();
    for (Case row : Lists.concat(cases, cases)) {
      results.add(row.throughput().measure());
    }
    return results.subList(cases.size(), results.size());
  }

  private Case overHttp(String path, IntFunction<String> request) {
    List<byte[]> requests =
        IntStream.range(0, Client.KEYS)
            .mapToObj(key -> request.apply(key).getBytes(UTF_8))
            .toList();
    return new Case(
        path,
        "wrk, 10,000 keys",
        () -> load.wrk(http, requests),
        () -> new HttpOneClient(http, requests));
  }

  private static String forwarded(String path, int key) {
    return "GET %s HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-Method: GET\r\nX-Forwarded-Uri: /api/orders?page=1\r\nX-Forwarded-For: 198.18.%d.%d\r\n\r\n"
        .formatted(path, key / 256, key % 256);
  }

  private static String acquire(int key) {
    String body = "{\"policy\":\"plan\",\"caller\":\"caller-" + key + "\"}";
    return "POST /v1/acquire HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
        + body.length()
        + "\r\n\r\n"
        + body;
  }

  /** The limit never refuses, and refills so slowly that each count stays in Redis. */
  private Program start(RedisServer redis, String... launch) {
    List<String> command = new ArrayList<>(List.of(Program.JAVA, HEAP));
    command.addAll(List.of(launch));
    command.addAll(
        List.of(
            "--server.port=" + http,
            "--spring.grpc.server.port=" + grpc,
            "--management.server.port=" + management,
            "--spring.data.redis.host=" + RedisServer.HOST,
            "--spring.data.redis.port=" + redis.port(),
            "--ratelimit.tiers.free=1000/h burst 10000000"));
    return Program.start(Map.of(), command).awaitPort(http).awaitPort(grpc).awaitPort(management);
  }

  private static long residentMegabytes(Program program) throws IOException {
    Process ps =
        new ProcessBuilder("ps", "-o", "rss=", "-p", Long.toString(program.process().pid()))
            .start();
    return Long.parseLong(new String(ps.getInputStream().readAllBytes(), UTF_8).strip()) / 1_024;
  }
}
