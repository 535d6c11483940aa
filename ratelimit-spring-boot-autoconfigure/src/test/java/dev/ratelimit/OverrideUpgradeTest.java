package dev.ratelimit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.RedisCluster;
import dev.ratelimit.testing.RedisServer;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RestoreArgs;
import io.lettuce.core.ScriptOutputType;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;

/**
 * Starts on what the 0.1.0 jar wrote. The file {@code overrides-0.1.0.txt} says how it was made.
 */
class OverrideUpgradeTest {

  private static final String SETTINGS =
      Operator.WRITABLE
          + """
          ratelimit:
            redis: { sync-interval: 100ms, clock: application }
            tiers: { free: 100/min, pro: 2000/min }
          """;

  private static final String AS_IT_IS = "return redis.call('RENAME', KEYS[1], KEYS[2])";

  /**
   * A 0.1 node keeps the items that it does not know, but the dumps were made without a 0.2 node.
   */
  private static final String KEEPING_THE_MARK =
      "return redis.call('SET', KEYS[2], redis.call('GET', KEYS[1]) .. struct.pack('<dHc0H', 2^53, 8, 'imported', 0))";

  @Test
  void overridesOnASingleRedisAreMigratedOnceAndFollowOldNodes() throws IOException {
    try (RedisServer redis = RedisServer.process()) {
      upgrade(List.of(redis), "single", "");
    }
  }

  @Test
  @Tag("slow")
  void overridesOnAClusterAreMigratedOnceAndFollowOldNodes() throws IOException {
    try (RedisCluster cluster = new RedisCluster(false)) {
      upgrade(cluster.masters(), "cluster", cluster.settings());
    }
  }

  @Test
  void overridesWithoutHashTagsAreCopiedOnceIfTheRedisIsSharded() throws IOException {
    try (RedisServer redis = RedisServer.process()) {
      restore(List.of(redis), "single.before", AS_IT_IS);
      try (App first = start(redis, "ratelimit.redis.sharded: true")) {
        assertThat(limitOf(first, "caller:acme")).isEqualTo("7/min");
        new Operator(first).post("plan", "{'key':'caller:acme'}");
      }
      try (App later = start(redis, "ratelimit.redis.sharded: true")) {
        assertThat(keysOn(later)).contains("user:zoë").doesNotContain("caller:acme");
      }
    }
  }

  private static void upgrade(List<RedisServer> masters, String name, String settings)
      throws IOException {
    restore(masters, name + ".before", AS_IT_IS);
    List<App> nodes = Concurrently.run(2, 2, i -> start(masters.get(0), settings));
    try (App here = nodes.get(0);
        App there = nodes.get(1)) {
      assertThat(keysOn(there))
          .containsExactlyInAnyOrder(
              "caller:acme", "user:zoë", "ip:203.0.113.7", "caller:trial", "value:#dc365e79d41c");
      assertThat(limitOf(here, "caller:acme")).isEqualTo("7/min");
      assertThat(limitOf(here, "user:zoë")).isEqualTo("2000/min");
      assertThat(limitOf(here, "value:north")).isEqualTo("9/min");
      assertThat(new Operator(here).<String>look("plan", "caller:trial", "$.override.until"))
          .startsWith("2027-01-04T20:31");
      new Operator(here).post("plan", "{'key':'caller:acme'}");

      restore(masters, name + ".after", KEEPING_THE_MARK);

      await().until(() -> keysOn(there).contains("caller:late"));
      assertThat(limitOf(there, "value:north")).isEqualTo("11/min");
      try (App later = start(masters.get(0), settings)) {
        assertThat(keysOn(later))
            .doesNotContain("caller:acme", "ip:203.0.113.7")
            .contains("user:zoë");
      }
    }
  }

  private static App start(RedisServer redis, String more) {
    return App.onRedis(redis.port(), "shop", SETTINGS + more, App.FrozenTime.class);
  }

  private static List<String> keysOn(App app) {
    return new Operator(app).overview("$.overrides[*].key");
  }

  private static String limitOf(App app, String key) {
    return new Operator(app).look("plan", key, "$.limits[0].limit");
  }

  private static void restore(List<RedisServer> masters, String name, String script)
      throws IOException {
    String[] dump =
        new ClassPathResource("overrides-0.1.0.txt")
            .getContentAsString(UTF_8)
            .lines()
            .filter(line -> line.startsWith(name + " "))
            .findFirst()
            .orElseThrow()
            .split(" ", -1);
    for (RedisServer master : masters) {
      try {
        master
            .commands()
            .restore(
                dump[1] + "-dump",
                Base64.getDecoder().decode(dump[2]),
                new RestoreArgs().replace());
        master.commands().eval(script, ScriptOutputType.STATUS, dump[1] + "-dump", dump[1]);
      } catch (RedisCommandExecutionException e) {
        assertThat(e).hasMessageStartingWith("MOVED");
      }
    }
  }
}
