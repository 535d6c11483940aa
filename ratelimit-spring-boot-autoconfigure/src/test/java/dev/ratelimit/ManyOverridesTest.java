package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.admin.OverrideSync;
import dev.ratelimit.policy.KeyOverride;
import dev.ratelimit.runtime.Engine;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.RedisStores;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.Store;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.FirstKeyProxy;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ManyOverridesTest {

  private static final String SETTINGS =
      Operator.WRITABLE
          + """
          ratelimit.redis.sync-interval: 500ms
          ratelimit.tiers.free: 10/min
          """;

  @AutoClose private final RedisServer redis = RedisServer.process();

  @Test
  void aHundredThousandAreLoadedPutBackAndFlushed() {
    store(redis.port(), 99_999);
    try (App here = start(redis.port());
        App there = start(redis.port())) {
      Operator operator = new Operator(here);
      assertThat(operator.post("plan", "{'key':'attacker','limits':'blocked'}").status())
          .isEqualTo(200);
      await().until(() -> !there.limiter().tryAcquire("plan", "attacker").allowed());
      assertThat(operator.post("plan", "{'key':'more','limits':'blocked'}").body())
          .contains("100,000");
      assertThat(operator.reset("plan", "c1").status()).isEqualTo(200);
      assertThat(operator.<Integer>overview("$.overrideCount")).isEqualTo(100_000);
      assertThat(operator.<List<Object>>overview("$.overrides")).hasSize(100);

      long meters = metersOf(there);
      IntStream.range(0, 200)
          .forEach(
              i ->
                  assertThat(there.limiter().tryAcquire("plan", "c" + i).limit())
                      .isEqualTo(100 + i));
      assertThat(metersOf(there)).isEqualTo(meters);

      redis.stop();
      redis.start();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () -> redis.commands().keys("shop:2:overrides:[0-9]*").size() == OverrideStore.PAGES);
      try (App newcomer = start(redis.port())) {
        assertThat(overridesOn(newcomer).count()).isEqualTo(100_000);
      }

      List.of(here, there).forEach(node -> overridesOn(node).sync());
      redis.commands().flushall();
      await().until(() -> overridesOn(here).count() + overridesOn(there).count() == 0);
    }
  }

  @Test
  void overridesAndRefreshesPassAProxyThatRoutesByTheFirstKey() throws IOException {
    try (RedisServer second = RedisServer.process();
        FirstKeyProxy proxy = new FirstKeyProxy(List.of(redis, second), false)) {
      store(proxy.port(), 2_000);
      try (App here = start(proxy.port());
          App there = start(proxy.port())) {
        List<String> heard = new CopyOnWriteArrayList<>();
        overridesOn(there).onRefresh(heard::add);

        new Operator(here).post("plan", "{'key':'attacker','limits':'blocked'}");
        IntStream.range(0, 2_000).forEach(i -> overridesOn(here).announceRefresh("c" + i));

        await().until(() -> heard.size() == 2_000);
        assertThat(overridesOn(there).count()).isEqualTo(2_001);
      }
    }
  }

  /** Writes overrides of 200 different sizes straight to the store. */
  private void store(int port, int count) {
    List<SharedRecords.Item> items =
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    new KeyOverride(
                            "plan",
                            "cc" + i,
                            "caller:c" + i,
                            "",
                            (100 + i % 200) + "/min",
                            CheckResult.NEVER,
                            "Contract " + i)
                        .item(0))
            .toList();
    try (Store store = RedisStores.on(redis.connectionFactory(port), "shop", null)) {
      for (List<SharedRecords.Item> batch : OverrideStore.batches(items)) {
        store
            .sharedRecords()
            .overrides()
            .write(OverrideStore.Write.REPLACE, OverrideStore.Position.START, batch)
            .join();
      }
    }
  }

  private static App start(int port) {
    return App.onRedis(port, "shop", SETTINGS);
  }

  private static long metersOf(App app) {
    return app.bean(MeterRegistry.class).getMeters().stream()
        .filter(meter -> meter.getId().getName().startsWith("ratelimit"))
        .count();
  }

  private static OverrideSync overridesOn(App app) {
    return app.bean(Engine.class).admin().overrides();
  }
}
