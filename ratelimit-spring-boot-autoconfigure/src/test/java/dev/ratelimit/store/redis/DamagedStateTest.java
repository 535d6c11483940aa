package dev.ratelimit.store.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.limit.Algorithm;
import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.FixedWindow;
import dev.ratelimit.limit.Limit;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.RedisStores;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.redis.keys.RedisKeys;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.Parse;
import dev.ratelimit.testing.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Whatever one key holds, the others in its script call are counted as ever. */
public class DamagedStateTest {
  private static final LimitKey DAMAGED = new LimitKey(LimitKey.Kind.CALLER, "damaged");
  private static final LimitKey INNOCENT = new LimitKey(LimitKey.Kind.CALLER, "innocent");
  private static final Counter WITNESS =
      new Counter("witness", new FixedWindow(1_000_000, 86_400_000_000L));
  private static final double[] ODD_NUMBERS = {
    Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, -1, 0, 0.5, 1e300, 9e15, 7
  };

  /** The script ignores a stored time that is more than 20 years ahead. */
  private static final long LONGEST_WAIT_MICROS = TimeUnit.DAYS.toMicros(20 * 366 + 1);

  private final Random random = new Random(4);
  private final FakeClock clock = new FakeClock();

  static Stream<Limit> limits() {
    return Stream.concat(
        Arrays.stream(Algorithm.values())
            .flatMap(algorithm -> Parse.limits(algorithm, "7/min").stream()),
        Parse.limits("7/month, 7 concurrent").stream());
  }

  protected RedisConnectionFactory connectionFactory() {
    return RedisServer.shared().connectionFactory();
  }

  @ParameterizedTest
  @MethodSource("limits")
  void aDamagedKeyHarmsNoOther(Limit limit) {
    String prefix = RedisServer.freshPrefix();
    Counter counter = new Counter("test", limit);
    byte[] key =
        RedisKeys.untagged(prefix).of(List.of(new Check(counter, DAMAGED, 1))).get(0).bytes();
    try (RedisClient client =
            RedisClient.create(RedisURI.create(RedisServer.HOST, RedisServer.shared().port()));
        Store store = RedisStores.on(connectionFactory(), prefix, clock)) {
      RedisCommands<byte[], byte[]> redis = client.connect(ByteArrayCodec.INSTANCE).sync();
      long witnessed = 0;
      for (int round = 0; round < 300; round++) {
        redis.del(key);
        long receipt = 0;
        for (int i = 1; i <= 6; i++) {
          clock.advance(Duration.ofSeconds(1));
          long latest =
              store
                  .decide(
                      List.of(
                          new Check(
                              counter, DAMAGED, Check.Action.SPEND, 1, CheckResult.NEVER - i)))
                  .join()
                  .get(0)
                  .receipt();
          receipt = random.nextInt(i) == 0 ? latest : receipt;
        }
        damage(redis, key);
        clock.advance(Duration.ofSeconds(random.nextBoolean() ? 0 : 55 + random.nextInt(4)));

        for (int i = 0; i < 3; i++) {
          Check check =
              random.nextBoolean()
                  ? new Check(counter, DAMAGED, 1 + random.nextInt(7))
                  : new Check(
                      counter, DAMAGED, Check.Action.ADJUST, random.nextInt(5) - 3, receipt);
          // An adjustment always fits, and in one request the two certainly share a call.
          List<CheckResult> results =
              store
                  .decide(List.of(new Check(WITNESS, INNOCENT, Check.Action.ADJUST, 1, 0), check))
                  .join();
          witnessed += results.get(1).fits() ? 1 : 0;
          assertThat(results.get(0).remaining()).isEqualTo(1_000_000 - witnessed);
          assertThat(results.get(1).remaining()).isBetween(0L, limit.capacity());
          if (!results.get(1).fits()) {
            assertThatRefusalIsTrue(store, check, results.get(1));
          }
        }
      }
    }
  }

  /**
   * Only a cost above what is left is refused, and it fits once the full allowance is available
   * again.
   */
  private void assertThatRefusalIsTrue(Store store, Check check, CheckResult refusal) {
    assertThat(check.action()).isEqualTo(Check.Action.SPEND);
    assertThat(refusal.remaining()).isLessThan(check.cost());
    assertThat(refusal.waitMicros()).isBetween(1L, LONGEST_WAIT_MICROS);
    // A concurrency limit cannot know when a permit returns.
    if (!(check.counter().limit() instanceof Concurrency)) {
      Check peek =
          new Check(check.counter(), DAMAGED, Check.Action.PEEK, check.cost(), check.token());
      assertThat(refusal.waitMicros()).isLessThanOrEqualTo(refusal.resetMicros());
      // A damaged window may end between two true ones, and then it counts for a minute longer.
      long later = refusal.resetMicros() + TimeUnit.MINUTES.toMicros(1);
      clock.advanceMicros(later);
      assertThat(store.decide(List.of(peek)).join().get(0).waitMicros())
          .as("the wait after %s", refusal)
          .isZero();
      clock.advanceMicros(-later);
    }
  }

  private void damage(RedisCommands<byte[], byte[]> redis, byte[] key) {
    switch (redis.type(key)) {
      case "list" -> {
        int index = random.nextInt(redis.llen(key).intValue());
        byte[] entry = redis.lindex(key, index);
        if (random.nextBoolean()) {
          ByteBuffer.wrap(entry).order(ByteOrder.LITTLE_ENDIAN).putDouble(7, oddNumber());
          redis.lset(key, index, entry);
        } else {
          redis.lset(key, index, garbled(entry));
        }
      }
      case "zset" ->
          redis.zadd(key, random.nextBoolean() ? Double.POSITIVE_INFINITY : -1, garbled(key));
      default -> redis.set(key, garbled(redis.get(key)));
    }
  }

  private double oddNumber() {
    return ODD_NUMBERS[random.nextInt(ODD_NUMBERS.length)];
  }

  private byte[] garbled(byte[] value) {
    byte[] result =
        Arrays.copyOf(
            value, random.nextBoolean() ? value.length : random.nextInt(2 * value.length));
    String likely = "0123456789999.e-x";
    for (int i = 0; i < result.length; i++) {
      if (i >= value.length || random.nextInt(8) == 0) {
        result[i] =
            (byte)
                (random.nextInt(10) == 0
                    ? random.nextInt()
                    : likely.charAt(random.nextInt(likely.length())));
      }
    }
    return result;
  }
}
