package dev.ratelimit.store;

import static dev.ratelimit.store.CheckResult.NEVER;
import static dev.ratelimit.store.OverrideStore.Position.START;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.OverrideStore.Changes;
import dev.ratelimit.store.OverrideStore.Pages;
import dev.ratelimit.store.OverrideStore.Position;
import dev.ratelimit.store.OverrideStore.Write;
import dev.ratelimit.store.SharedRecords.Item;
import dev.ratelimit.store.memory.MemoryStore;
import dev.ratelimit.testing.FakeClock;
import dev.ratelimit.testing.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;

public class OverrideStoreTest {

  private final FakeClock clock = new FakeClock();
  private final String prefix = RedisServer.freshPrefix();
  @AutoClose private final Store onRedis = RedisStores.on(connectionFactory(), prefix, clock);
  private OverrideStore store = onRedis.sharedRecords().overrides();

  protected RedisConnectionFactory connectionFactory() {
    return RedisServer.shared().connectionFactory();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aChangeMovesOnlyItself(boolean inMemory) {
    use(inMemory);
    Position known = write(Write.REPLACE, item(1, "old"), item(2, "kept")).orElseThrow();
    Item changed = item(1, "a b+c% Ünï\n☃");

    Position end = write(Write.REPLACE, changed).orElseThrow();

    assertThat(store.changesSince(known).join())
        .isEqualTo(new Changes(false, List.of(changed), end, 0));
    assertThat(store.changesSince(end).join()).isEqualTo(new Changes(false, List.of(), end, 0));
    assertThat(loadAll()).containsExactlyInAnyOrder(changed, item(2, "kept"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTombstoneKeepsAnItemOutUntilItEnds(boolean inMemory) {
    use(inMemory);
    Item tombstone = new Item(item(1, "").id(), List.of(), 60_000_000);
    write(Write.REPLACE, item(1, "x"));
    write(Write.REPLACE, tombstone, new Item(item(2, "").id(), List.of(), 60_000_000));

    write(Write.ADD_MISSING, item(1, "x"), item(2, "y"));
    assertThat(loadAll()).containsExactlyInAnyOrder(tombstone, item(2, "y"));

    clock.advance(Duration.ofMinutes(1));
    write(Write.ADD_MISSING, item(1, "x"), item(2, "z"));
    assertThat(loadAll()).containsExactlyInAnyOrder(item(1, "x"), item(2, "y"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aConditionalWriteIsRefusedOnceTheLogHasMovedOn(boolean inMemory) {
    use(inMemory);

    assertThat(write(Write.REPLACE_IF_UNCHANGED, item(1, "first"))).isPresent();
    assertThat(write(Write.REPLACE_IF_UNCHANGED, item(1, "second"))).isEmpty();

    assertThat(loadAll()).containsExactly(item(1, "first"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theLogIsReadInPartsAndIsBounded(boolean inMemory) {
    use(inMemory);
    Item[] notices = Collections.nCopies(100, new Item("n", List.of("x"), 0)).toArray(Item[]::new);
    IntStream.range(0, OverrideStore.LOG_LENGTH / 100).forEach(i -> write(Write.ANNOUNCE, notices));

    Changes part = store.changesSince(START).join();
    assertThat(part.items()).hasSize(OverrideStore.CHANGES_PER_READ);
    write(Write.ANNOUNCE, notices[0]);

    assertThat(store.changesSince(START).join().missed()).isTrue();
    assertThat(store.changesSince(part.next()).join().next().sequence()).isEqualTo(1_000);
    assertThat(store.changesSince(new Position(500, 42)).join().missed()).isTrue();
    assertThat(loadAll()).isEmpty();
  }

  @Test
  void aFullPageRefusesMoreButAllowsARemoval() {
    List<Item> large =
        IntStream.range(0, 5)
            .mapToObj(i -> new Item("%032xp".formatted(i), List.of("x".repeat(60_000)), NEVER))
            .toList();

    assertThat(large.stream().map(item -> write(Write.REPLACE, item).isPresent()))
        .containsExactly(true, true, true, true, false);
    assertThat(write(Write.REPLACE, new Item(large.get(0).id(), List.of(), 1))).isPresent();
  }

  @Test
  void damagedKeysCanBeReadAndWritten() {
    for (String key : List.of("", ":log", ":" + OverrideIds.pageOf(item(1, "").id()))) {
      RedisServer.shared().commands().set(prefix + ":2:overrides" + key, "sixteen letters!");
    }
    assertThat(loadAll()).isEmpty();

    write(Write.REPLACE, item(1, "x"));

    assertThat(loadAll()).containsExactly(item(1, "x"));
    assertThat(store.changesSince(START).join().items()).containsExactly(item(1, "x"));
  }

  private void use(boolean inMemory) {
    store = inMemory ? new MemoryStore(clock, 1).sharedRecords().overrides() : store;
  }

  private Optional<Position> write(Write how, Item... items) {
    return store.write(how, START, List.of(items)).join();
  }

  private List<Item> loadAll() {
    List<Item> items = new ArrayList<>();
    for (int page = 0; page < OverrideStore.PAGES; ) {
      Pages pages = store.load(page).join();
      items.addAll(pages.items());
      page = pages.nextPage();
    }
    return items;
  }

  private static Item item(int key, String text) {
    return new Item(OverrideIds.of("p", "c" + key).permanent(), List.of(text, ""), NEVER);
  }
}
