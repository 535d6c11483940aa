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

public class BoardsTest {

  private static final Boards.Board BOARD = Boards.Board.OVERRIDES;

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
    Boards boards = (inMemory ? new MemoryStore(clock, 1) : onRedis).boards();
    List<String> odd = List.of("a b+c%", "", "Ünï\n☃", "");
    post(boards, "kept", List.of("old"), Verdict.NEVER);
    post(boards, "brief", List.of("x"), 60_000_000);
    post(boards, "removed", List.of("x"), Verdict.NEVER);
    post(boards, "removed", List.of(), 0);
    Boards.Page page = post(boards, "kept", odd, Verdict.NEVER);

    Boards.Note kept = new Boards.Note("kept", odd, Verdict.NEVER);
    assertThat(page.notes())
        .containsExactly(new Boards.Note("brief", List.of("x"), 60_000_000), kept);
    assertThat(boards.read(BOARD, page).join()).isSameAs(page);
    clock.advance(Duration.ofMinutes(1));
    assertThat(boards.read(BOARD, Boards.Page.BLANK).join().notes()).containsExactly(kept);
  }

  @Test
  void aFullBoardKeepsWhatItHas() {
    List<String> large = List.of("x".repeat(60_000));
    IntStream.range(0, 20).forEach(i -> post(onRedis.boards(), "note" + i, large, Verdict.NEVER));

    assertThat(onRedis.boards().read(BOARD, Boards.Page.BLANK).join().notes()).hasSize(17);
  }

  @Test
  void aDamagedBoardCanBeReadAndWritten() {
    redis.commands().set(prefix + ":1:overrides", "not a board at all, and rather long");

    assertThat(onRedis.boards().read(BOARD, Boards.Page.BLANK).join().notes()).isEmpty();
    assertThat(post(onRedis.boards(), "new", List.of("x"), 60_000_000).notes()).hasSize(1);
  }

  private static Boards.Page post(Boards boards, String id, List<String> fields, long life) {
    return boards.post(BOARD, new Boards.Note(id, fields, life)).join();
  }
}
