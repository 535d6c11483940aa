package dev.ratelimit.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;

public class SharedRecordsTest {

  private static final SharedRecords.RecordSet SET = SharedRecords.RecordSet.OVERRIDES;

  private final FakeClock clock = new FakeClock();
  private final RedisServer redis = RedisServer.shared();
  private final String prefix = RedisServer.freshPrefix();

  @AutoClose private final Store onRedis = RedisStores.on(connectionFactory(), prefix, clock);

  protected RedisConnectionFactory connectionFactory() {
    return RedisServer.shared().connectionFactory();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void notesAreReplacedRemovedAndExpire(boolean inMemory) {
    SharedRecords sharedRecords = (inMemory ? new MemoryStore(clock, 1) : onRedis).sharedRecords();
    List<String> odd = List.of("a b+c%", "", "Ünï\n☃", "");
    post(sharedRecords, "kept", List.of("old"), CheckResult.NEVER);
    post(sharedRecords, "brief", List.of("x"), 60_000_000);
    post(sharedRecords, "removed", List.of("x"), CheckResult.NEVER);
    post(sharedRecords, "removed", List.of(), 0);
    SharedRecords.Snapshot snapshot = post(sharedRecords, "kept", odd, CheckResult.NEVER);

    SharedRecords.Item kept = new SharedRecords.Item("kept", odd, CheckResult.NEVER);
    assertThat(snapshot.items())
        .containsExactly(new SharedRecords.Item("brief", List.of("x"), 60_000_000), kept);
    assertThat(sharedRecords.read(SET, snapshot).join()).isSameAs(snapshot);
    clock.advance(Duration.ofMinutes(1));
    assertThat(sharedRecords.read(SET, SharedRecords.Snapshot.BLANK).join().items())
        .containsExactly(kept);
  }

  @Test
  void aFullBoardKeepsWhatItHas() {
    List<String> large = List.of("x".repeat(60_000));
    IntStream.range(0, 20)
        .forEach(i -> post(onRedis.sharedRecords(), "note" + i, large, CheckResult.NEVER));

    assertThat(onRedis.sharedRecords().read(SET, SharedRecords.Snapshot.BLANK).join().items())
        .hasSize(17);
  }

  @Test
  void aDamagedBoardCanBeReadAndWritten() {
    redis.commands().set(prefix + ":1:overrides", "not a record set at all, and rather long");

    assertThat(onRedis.sharedRecords().read(SET, SharedRecords.Snapshot.BLANK).join().items())
        .isEmpty();
    assertThat(post(onRedis.sharedRecords(), "new", List.of("x"), 60_000_000).items()).hasSize(1);
  }

  private static SharedRecords.Snapshot post(
      SharedRecords sharedRecords, String id, List<String> fields, long life) {
    return sharedRecords.post(SET, new SharedRecords.Item(id, fields, life)).join();
  }
}
