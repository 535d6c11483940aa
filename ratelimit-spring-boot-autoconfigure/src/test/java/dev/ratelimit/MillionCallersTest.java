package dev.ratelimit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Jvm;
import dev.ratelimit.testing.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class MillionCallersTest {
  private static final String SETTINGS =
      """
      ratelimit.store: redis
      ratelimit.policies.plan: { algorithm: sliding-window-log, limits: "100/day, 1000/month" }
      """;

  @Test
  void anOutageFitsInASmallHeapAndHeavyCallersStayLimited()
      throws IOException, InterruptedException {
    try (RedisServer absent = new RedisServer()) {
      Process node = Jvm.running(MillionCallersTest.class, "" + absent.port()).start();
      String output = new String(node.getInputStream().readAllBytes(), UTF_8);

      assertThat(output).contains("admitted {early=100, late=100}");
      assertThat(node.waitFor()).isZero();
    }
  }

  public static void main(String[] arguments) {
    try (App app =
        App.start(
            SETTINGS + "spring.data.redis: { host: 127.0.0.1, port: " + arguments[0] + " }")) {
      RateLimiter limiter = app.limiter();
      Map<String, Integer> admitted = new TreeMap<>();
      for (int i = 0; i < 1_000_000; i++) {
        limiter.tryAcquire("plan", "a-caller-with-an-id-as-long-as-any-that-is-kept-as-is-" + i);
        // The late one comes when the store is already full.
        for (String heavy : i < 500_000 ? List.of("early") : List.of("early", "late")) {
          if (i % 200 == 0 && limiter.tryAcquire("plan", heavy).allowed()) {
            admitted.merge(heavy, 1, Integer::sum);
          }
        }
      }
      System.out.println("admitted " + admitted);
    }
  }
}
