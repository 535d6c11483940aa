package dev.ratelimit.store.redis.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.store.OverrideIds;
import dev.ratelimit.store.OverrideStore;
import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.SharedRecords.Item;
import dev.ratelimit.store.redis.connection.Router;
import dev.ratelimit.store.redis.connection.Script;
import dev.ratelimit.store.redis.keys.RedisKeys;
import dev.ratelimit.support.MicroClock;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Calls {@code overrides.lua}, which describes the format. All its keys are in the first shard. */
final class RedisOverrides implements OverrideStore {

  private static final int CHANGES = 0;
  private static final int LOAD = 1;
  private static final int PAGES_PER_LOAD = 128;

  private final ScriptCaller caller;
  private final byte[] formatOneKey;

  /** Format 1's key, with a 2 for the format. The other keys add to it. */
  private final String head;

  RedisOverrides(Router router, RedisKeys firstShard, @Nullable MicroClock applicationClock) {
    this.caller = new ScriptCaller(Script.OVERRIDES, router, 0, firstShard, applicationClock);
    this.formatOneKey = firstShard.of(SharedRecords.RecordSet.OVERRIDES);
    this.head = firstShard.overridesHead();
  }

  @Override
  public CompletableFuture<Changes> changesSince(Position known) {
    return call(
        CHANGES,
        List.of(formatOneKey),
        known,
        new byte[0],
        (logEnd, reply) -> {
          long now = (long) reply.getDouble();
          long formatOneVersion = reply.getLong();
          if (!reply.hasRemaining()) {
            return new Changes(true, List.of(), known, formatOneVersion);
          }
          Position next = position(reply);
          return new Changes(false, ItemEncoding.decode(reply, now), next, formatOneVersion);
        });
  }

  @Override
  public CompletableFuture<Pages> load(int firstPage) {
    return call(
        LOAD,
        IntStream.range(firstPage, PAGES).limit(PAGES_PER_LOAD).mapToObj(this::pageKey).toList(),
        Position.START,
        new byte[0],
        (logEnd, reply) -> {
          long now = (long) reply.getDouble();
          List<Item> items = new ArrayList<>();
          int page = firstPage;
          for (; reply.hasRemaining(); page++) {
            int length = reply.getInt();
            ByteBuffer stored = reply.slice(reply.position(), length).order(reply.order());
            items.addAll(ItemEncoding.decode(stored.position(Math.min(length, Long.BYTES)), now));
            reply.position(reply.position() + length);
          }
          return new Pages(items, page, logEnd);
        });
  }

  @Override
  public CompletableFuture<Optional<Position>> write(Write how, Position known, List<Item> items) {
    List<Integer> pages =
        how == Write.ANNOUNCE
            ? List.of()
            : items.stream().map(item -> OverrideIds.pageOf(item.id())).distinct().toList();
    ByteArrayOutputStream encoded = new ByteArrayOutputStream();
    for (Item item : items) {
      encoded.write(pages.isEmpty() ? 0 : pages.indexOf(OverrideIds.pageOf(item.id())));
      encoded.writeBytes(ItemEncoding.encode(item));
    }
    int operation =
        switch (how) {
          case REPLACE -> 2;
          case REPLACE_IF_UNCHANGED -> 3;
          case ADD_MISSING -> 4;
          case ANNOUNCE -> 5;
        };
    return call(
        operation,
        pages.stream().map(this::pageKey).toList(),
        known,
        encoded.toByteArray(),
        (logEnd, reply) -> reply.get() == 1 ? Optional.of(logEnd) : Optional.empty());
  }

  byte[] headKey() {
    return head.getBytes(UTF_8);
  }

  byte[] pageKey(int page) {
    return (head + ":" + page).getBytes(UTF_8);
  }

  private <T> CompletableFuture<T> call(
      int operation,
      List<byte[]> ownKeys,
      Position known,
      byte[] items,
      BiFunction<Position, ByteBuffer, T> reader) {
    List<byte[]> keys = new ArrayList<>(List.of(headKey(), (head + ":log").getBytes(UTF_8)));
    keys.addAll(ownKeys);
    byte[] rest =
        ByteBuffer.allocate(1 + 2 * Long.BYTES + items.length)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put((byte) ownKeys.size())
            .putLong(known.token())
            .putDouble((double) known.sequence())
            .put(items)
            .array();
    return caller.call(operation, keys, rest, reply -> reader.apply(position(reply), reply));
  }

  private static Position position(ByteBuffer reply) {
    long token = reply.getLong();
    return new Position((long) reply.getDouble(), token);
  }
}
