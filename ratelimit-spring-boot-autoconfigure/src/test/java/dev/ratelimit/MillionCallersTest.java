package dev.ratelimit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.engine.WaitQueue;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Jvm;
import dev.ratelimit.testing.Meters;
import dev.ratelimit.testing.RedisServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test runs a node with default settings in a JVM of its own, with a heap of 256 MB. */
@Tag("slow")
class MillionCallersTest {
  private static final String SETTINGS =
      """
      spring.data.redis: { host: 127.0.0.1, port: %s }
      server.tomcat.accept-count: 2400
      ratelimit.store: redis
      ratelimit.policies:
        plan: { paths: /plan, algorithm: %s, limits: "%s" }
        paced: { paths: /paced, key: "header:X-Id", limits: 30/hour queue 30 }
      """;
  private static final String ASKS_FOR_REDIS = "The outage may end.";
  private static final String LONG_ID = "a-caller-with-an-id-as-long-as-any-that-is-kept-as-is-";
  private static final long MB = 1 << 20;

  @ParameterizedTest
  @CsvSource({
    "token-bucket, 100/365d",
    "leaky-bucket, 100/365d",
    "fixed-window, 100/365d",
    "sliding-window-counter, 100/365d",
    "sliding-window-log, '100/day, 1000/month'"
  })
  void anOutageFitsInASmallHeapAndHeavyCallersStayLimited(String algorithm, String limits)
      throws Exception {
    run(Crowd.class, algorithm, limits);
  }

  @Test
  void longLogsAndAFullQueueFitTogetherAndTheirMemoryIsFreedAfterTheOutage() throws Exception {
    run(CrowdAndQueue.class, "sliding-window-log", "100/hour");
  }

  private static void run(Class<?> main, String algorithm, String limits) throws Exception {
    try (RedisServer redis = new RedisServer()) {
      Process node = Jvm.running(main, "" + redis.port(), algorithm, limits).start();
      try (BufferedReader lines = node.inputReader(UTF_8)) {
        StringBuilder output = new StringBuilder();
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
          output.append(line).append('\n');
          if (line.equals(ASKS_FOR_REDIS)) {
            redis.start();
          }
        }
        assertThat(node.waitFor()).as("%s", output).isZero();
      } finally {
        node.destroyForcibly();
      }
    }
  }

  /** A million callers make one request each, while two others keep asking. */
  static final class Crowd {
    public static void main(String[] arguments) {
      try (App app = start(arguments)) {
        RateLimiter limiter = app.limiter();
        Map<String, Integer> admitted = new TreeMap<>();
        for (int i = 0; i < 1_000_000; i++) {
          limiter.tryAcquire("plan", LONG_ID + i);
          // The late one comes when the store is already full.
          for (String heavy : i < 500_000 ? List.of("early") : List.of("early", "late")) {
            if (i % 200 == 0
                && limiter
                    .tryAcquire("plan", new Caller(heavy, null), 1, Duration.ZERO)
                    .allowed()) {
              admitted.merge(heavy, 1, Integer::sum);
            }
          }
        }

        // A leaky bucket passes one request for each slot, and no second slot comes.
        int allowance = arguments[1].equals("leaky-bucket") ? 1 : 100;
        assertThat(admitted).isEqualTo(Map.of("early", allowance, "late", allowance));
        assertThat(heapInUse()).isLessThan(128 * MB);
        assertThat(app.send("/plan").status()).isEqualTo(200);
      }
    }
  }

  /** 80 callers queue 30 requests each, a million others come, and then Redis does. */
  static final class CrowdAndQueue {
    public static void main(String[] arguments) throws IOException {
      try (App app = start(arguments)) {
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < 80 * 30; i++) {
          clients.add(app.open("/paced", "X-Id", "caller-" + i % 80));
        }
        WaitQueue queue = app.bean(Engine.class).waits();
        await().atMost(Duration.ofMinutes(1)).until(() -> closeAnswered(clients) == queue.size());
        assertThat(queue.size()).as("two for each MB of heap").isBetween(450, 512);
        await().atMost(Duration.ofMinutes(1)).until(() -> heapInUse() < 128 * MB);
        assertThat(app.send("/plan").status()).isEqualTo(200);

        for (int i = 0; i < 1_000_000; i++) {
          // The long logs alone would fill the heap.
          for (int requests = i < 125_000 ? 40 : 1; requests > 0; requests--) {
            app.limiter().tryAcquire("plan", LONG_ID + i);
          }
        }
        assertThat(app.send("/plan").status()).isEqualTo(200);
        long full = heapInUse();

        System.out.println(ASKS_FOR_REDIS);
        Meters.of(app).awaitReplay();
        assertThat(Meters.of(app).gauge("ratelimit.memory.size")).isLessThan(16.0 * MB);
        assertThat(heapInUse()).isLessThan(full - 32 * MB);
        for (Socket client : clients) {
          client.close();
        }
      }
    }

    /** Returns how many are left. An idle connection would take heap of the server's own. */
    private static int closeAnswered(List<Socket> clients) throws IOException {
      for (Socket client : List.copyOf(clients)) {
        if (client.getInputStream().available() > 0) {
          client.close();
          clients.remove(client);
        }
      }
      return clients.size();
    }
  }

  private static App start(String[] arguments) {
    return App.start(
        SETTINGS.formatted(arguments[0], arguments[1], arguments[2]), App.Anything.class);
  }

  private static long heapInUse() {
    MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    memory.gc();
    return memory.getHeapMemoryUsage().getUsed();
  }
}
