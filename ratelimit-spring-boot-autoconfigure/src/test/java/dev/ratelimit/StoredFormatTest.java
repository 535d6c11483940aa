package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.Sha256;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Operator;
import dev.ratelimit.testing.RedisServer;
import io.lettuce.core.ScriptOutputType;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.stereotype.Service;

/**
 * Pins what formats 1 and 2 store. Later releases must read these keys and values, so a failure
 * here calls for a migration, not for new expectations.
 */
class StoredFormatTest {

  private static final String SETTINGS =
      """
      ratelimit.redis.clock: application
      ratelimit.tiers.free: 100/min
      ratelimit.policies.odd-rate.limits: 7/min
      """;

  private static final Map<String, String> STORED =
      Map.of(
          "shop:1:PAoRBeRLxWbB9S",
          "177245400000000030",
          "shop:1:lkC8ybZkn2fHez",
          "177245281714285770.1",
          "shop:1:tyXxvQpLWvWo31",
          "177245282400000012");

  @Service
  static class Mail {
    @RateLimited(value = "3/hour", key = "#email")
    void send(String email) {}
  }

  @Test
  void writesFormatOne() {
    try (RedisServer redis = new RedisServer().start();
        App app = App.onRedis(redis.port(), "shop", SETTINGS, App.FrozenTime.class, Mail.class)) {
      redis.commands().flushall();
      app.limiter().tryAcquire("plan", "acme", 40);
      app.limiter().tryAcquire("odd-rate", "acme", 2);
      app.bean(Mail.class).send("a@example.com");
      assertThat(
              redis.commands().keys("*").stream()
                  .collect(Collectors.toMap(key -> key, redis.commands()::get)))
          .isEqualTo(STORED);
    }
  }

  private static final String OTHER_KINDS =
      """
      ratelimit.redis.clock: application
      ratelimit.policies:
        fixed: { algorithm: fixed-window, limits: "9/min, 9/month, 9/min queue 8, 9 concurrent" }
        counter: { algorithm: sliding-window-counter, limits: 90/min }
        log: { algorithm: sliding-window-log, limits: 9/min, ban: { after: 1, within: 1m, duration: 1h } }
      """;

  @Test
  void writesFormatOneForTheOtherKinds() {
    try (RedisServer redis = new RedisServer().start();
        App app = App.onRedis(redis.port(), "shop", OTHER_KINDS, App.FrozenTime.class);
        Permit held = app.limiter().acquire("fixed", new Caller("acme", null), 3)) {
      assertThat(held.allowed()).isTrue();
      app.limiter().tryAcquire("counter", "acme", 12);
      app.limiter().tryAcquire("log", "acme", 5);
      app.limiter().tryAcquire("log", "acme", 5);
      assertThat(redis.commands().keys("*").stream().map(key -> key + " " + describe(redis, key)))
          .contains(
              "shop:1:RF6eEBefmhieMf 177245282000000090",
              "shop:1:ihFMvZUJvks_ba 17724528600003",
              "shop:1:Ij-WHHNwFkO6g- 17750016000003",
              "shop:1:2Kp44IrsocpEQV lease until 1772452820000000",
              "shop:1:uAZOdBWLelUy4Q 17724528600001200",
              "shop:1:Pt0XoNn83gafkV 00708653094c0600000000000014400500",
              "shop:1:Gjp9rIe_dy8B0K 00708653094c06000000000000f03f0100",
              "shop:1:8emX_f24tA40ko 177245640000000010");
    }
  }

  /** A page is a version, then items: each an end, and an id and a text after their lengths. */
  @Test
  void writesAndReadsFormatTwoForOverrides() {
    String id = Sha256.hex("plan cacme").substring(0, 32) + "p";
    String text = "plan cacme caller%3Aacme  7%2Fmin Contract+12";
    String item = "struct.pack('<dHc0Hc0', 2^53, #ARGV[1], ARGV[1], #ARGV[2], ARGV[2])";
    String[] keys = {"shop:2:overrides:745", "shop:2:overrides", "shop:2:overrides:log"};
    String write = "return redis.call('SET', KEYS[1], 'version!' .. %s)".formatted(item);
    String check =
        """
    local page, head = redis.call('GET', KEYS[1]), redis.call('GET', KEYS[2])
    return page:sub(9) == %1$s and head == page:sub(1, 8) .. struct.pack('<d', 2)
      and redis.call('LINDEX', KEYS[3], 0) == string.rep('\\0', 16) .. %1$s
    """
            .formatted(item);
    try (RedisServer redis = new RedisServer().start()) {
      redis.commands().eval(write, ScriptOutputType.STATUS, keys, id, text);
      try (App app = App.onRedis(redis.port(), "shop", Operator.WRITABLE + SETTINGS)) {
        assertThat(app.limiter().tryAcquire("plan", "acme").limit()).isEqualTo(7);
        new Operator(app).post("plan", "{'key':'acme','limits':'8/min','reason':'Contract 12'}");
      }

      assertThat(
              redis
                  .commands()
                  .<Boolean>eval(check, ScriptOutputType.BOOLEAN, keys, id, text.replace('7', '8')))
          .isTrue();
    }
  }

  private static String describe(RedisServer redis, String key) {
    String entryInHex =
        "return (redis.call('LINDEX', KEYS[1], 0):gsub('.', function(c) return ('%02x'):format(c:byte()) end))";
    return switch (redis.commands().type(key)) {
      case "list" -> redis.commands().eval(entryInHex, ScriptOutputType.VALUE, key);
      case "zset" ->
          "lease until " + (long) redis.commands().zrangeWithScores(key, 0, 0).get(0).getScore();
      default -> redis.commands().get(key);
    };
  }

  @Test
  void readsFormatOne() {
    try (RedisServer redis = new RedisServer().start();
        App app = App.onRedis(redis.port(), "shop", SETTINGS, App.FrozenTime.class)) {
      redis.commands().mset(STORED);
      assertThat(app.limiter().tryAcquire("plan", "acme", 0).remaining()).isEqualTo(60);
      assertThat(app.limiter().tryAcquire("odd-rate", "acme", 0).remaining()).isEqualTo(5);
    }
  }
}
