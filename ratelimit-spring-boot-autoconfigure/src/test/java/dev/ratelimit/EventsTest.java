package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.context.event.EventListener;

class EventsTest {

  private static final String SETTINGS =
      """
      spring.main.web-application-type: none
      ratelimit:
        redis.clock: application
        policies:
          rate.limits: 1/day
          quota.limits: 10/month
          login: { limits: 1/day, ban: { after: 3, within: 1h, duration: 1h } }
      """;

  static class Heard {
    final List<RateLimitEvent> events = new CopyOnWriteArrayList<>();
    final Set<Thread> threads = ConcurrentHashMap.newKeySet();

    @EventListener
    void on(RateLimitEvent event) {
      threads.add(Thread.currentThread());
      events.add(event);
    }
  }

  private final String prefix = RedisServer.freshPrefix();

  @Test
  void aRunOfRefusalsIsOneEventAndABanAnother() {
    try (App app = start(RedisServer.shared())) {
      IntStream.range(0, 50).forEach(i -> app.limiter().tryAcquire("login", "acme"));
      app.bean(FakeClock.class).advance(Duration.ofSeconds(61));
      app.limiter().tryAcquire("login", "acme");

      RateLimitEvent began = new RateLimitEvent.RefusalsBegan("login", "caller:acme", "free");
      assertThat(allHeard(app))
          .containsExactly(
              began, new RateLimitEvent.Banned("login", "caller:acme", Duration.ofHours(1)), began);
      assertThat(app.bean(Heard.class).threads).doesNotContain(Thread.currentThread());
    }
  }

  @Test
  void oneNodeTellsOfAQuotaAtEightyPercent() {
    try (App one = start(RedisServer.shared());
        App other = start(RedisServer.shared())) {
      other.limiter().tryAcquire("quota", "acme", 7);
      one.limiter().tryAcquire("quota", "acme");
      assertThat(allHeard(one))
          .containsExactly(
              new RateLimitEvent.QuotaNearlyUsed(
                  "quota", "caller:acme", "free", 10, 2, Duration.ofHours(29 * 24 + 12)));

      other.limiter().tryAcquire("quota", "acme");
      assertThat(allHeard(other)).isEmpty();
    }
  }

  @Test
  void anOutageHasOneEventInAndOneOut() {
    try (RedisServer redis = RedisServer.process();
        App app = start(redis)) {
      redis.stop();
      IntStream.range(0, 20).forEach(i -> app.limiter().tryAcquire("rate", "caller-" + i));
      redis.start();

      await()
          .untilAsserted(
              () ->
                  assertThat(app.bean(Heard.class).events)
                      .hasExactlyElementsOfTypes(
                          RateLimitEvent.StoreLost.class, RateLimitEvent.StoreBack.class));
    }
  }

  private App start(RedisServer redis) {
    return App.onRedis(redis.port(), prefix, SETTINGS, App.FrozenTime.class, Heard.class);
  }

  /** Events come in order, so one more shows that none is on its way. */
  private static List<RateLimitEvent> allHeard(App app) {
    List<RateLimitEvent> events = app.bean(Heard.class).events;
    app.limiter().tryAcquire("rate", "last", 2);
    await().until(() -> events.toString().contains("caller:last"));
    return events.subList(0, events.size() - 1);
  }
}
