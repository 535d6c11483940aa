package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.support.MicroClock;
import java.io.ByteArrayOutputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Calls {@code records.lua}, which describes the format. Record sets are in the first shard. */
final class RedisRecords implements SharedRecords {

  private static final int MAX_SET_BYTES = 1 << 20;
  private static final byte READ = 0;
  private static final byte POST = 1;
  private static final byte ERASE = 2;
  private static final byte ADD_MISSING = 3;

  private final Router router;
  private final RedisKeys keys;
  private final @Nullable MicroClock applicationClock;

  RedisRecords(Router router, RedisKeys firstShard, @Nullable MicroClock applicationClock) {
    this.router = router;
    this.keys = firstShard;
    this.applicationClock = applicationClock;
  }

  @Override
  public CompletableFuture<Snapshot> read(RecordSet set, Snapshot known) {
    return call(0, keys, keys.of(set), READ, known, List.of());
  }

  @Override
  public CompletableFuture<Snapshot> post(RecordSet set, Item item) {
    return call(0, keys, keys.of(set), POST, Snapshot.BLANK, List.of(item));
  }

  @Override
  public CompletableFuture<Snapshot> addMissing(RecordSet set, List<Item> items) {
    return call(0, keys, keys.of(set), ADD_MISSING, Snapshot.BLANK, items);
  }

  /** One key at a time, which works even while a Cluster moves the slot. */
  CompletableFuture<?> erase(int shard, RedisKeys ofShard, List<RedisKey> counts) {
    CompletableFuture<?>[] calls =
        counts.stream()
            .map(key -> call(shard, ofShard, key.bytes(), ERASE, Snapshot.BLANK, List.of()))
            .toArray(CompletableFuture<?>[]::new);
    return CompletableFuture.allOf(calls);
  }

  private CompletableFuture<Snapshot> call(
      int shard, RedisKeys ofShard, byte[] key, byte operation, Snapshot known, List<Item> items) {
    CompletableFuture<Snapshot> answer = new CompletableFuture<>();
    Supplier<Script.Call> call =
        () -> {
          if (answer.isDone()) {
            throw new CancellationException("nobody waits for the call any more");
          }
          RedisKey routing = ofShard.routingKey();
          byte[] argument = argument(operation, known, items);
          return new Script.Call(
              Script.RECORDS,
              routing == null
                  ? new byte[][] {key, argument}
                  : new byte[][] {routing.bytes(), key, argument},
              connection -> {});
        };
    var unused =
        CompletableFuture.completedFuture(call)
            .thenCompose(input -> router.run(shard, input))
            .thenApply(reply -> reply.length == Long.BYTES ? known : snapshot(reply))
            .whenComplete(
                (snapshot, failure) -> {
                  if (failure == null) {
                    answer.complete(snapshot);
                  } else {
                    answer.completeExceptionally(RedisErrors.explain(failure));
                  }
                });
    return answer;
  }

  private byte[] argument(byte operation, Snapshot known, List<Item> items) {
    ByteArrayOutputStream argument = new ByteArrayOutputStream();
    argument.writeBytes(
        ByteBuffer.allocate(1 + 4 * Long.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putLong(ThreadLocalRandom.current().nextLong() | 1)
            .put(operation)
            .putDouble(applicationClock == null ? 0 : (double) applicationClock.nowMicros())
            .putLong(known.version())
            .putDouble(MAX_SET_BYTES)
            .array());
    items.forEach(item -> argument.writeBytes(encode(item)));
    return argument.toByteArray();
  }

  private static byte[] encode(Item item) {
    byte[] id = item.id().getBytes(UTF_8);
    byte[] text =
        item.fields().stream()
            .map(field -> URLEncoder.encode(field, UTF_8))
            .collect(Collectors.joining(" "))
            .getBytes(UTF_8);
    return ByteBuffer.allocate(Double.BYTES + 2 * Short.BYTES + id.length + text.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putDouble((double) item.lifeMicros())
        .putShort((short) id.length)
        .put(id)
        .putShort((short) text.length)
        .put(text)
        .array();
  }

  private static Snapshot snapshot(byte[] bytes) {
    ByteBuffer reply = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).position(Long.BYTES);
    long now = (long) reply.getDouble();
    long version = reply.getLong();
    List<Item> items = new ArrayList<>();
    try {
      while (reply.hasRemaining()) {
        long life = Item.lifeOf((long) reply.getDouble(), now);
        String id = text(reply);
        List<String> fields =
            Stream.of(text(reply).split(" ", -1))
                .map(field -> URLDecoder.decode(field, UTF_8))
                .toList();
        if (life > 0) {
          items.add(new Item(id, fields, life));
        }
      }
    } catch (BufferUnderflowException | IllegalArgumentException damaged) {
      // The items before the damage still hold.
    }
    return new Snapshot(version, items);
  }

  private static String text(ByteBuffer reply) {
    byte[] bytes = new byte[Short.toUnsignedInt(reply.getShort())];
    reply.get(bytes);
    return new String(bytes, UTF_8);
  }
}
