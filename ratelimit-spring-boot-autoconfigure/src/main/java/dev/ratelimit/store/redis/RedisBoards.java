package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.store.Boards;
import dev.ratelimit.store.MicroClock;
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

/** Calls {@code board.lua}, which describes the format. Boards are in the first shard. */
final class RedisBoards implements Boards {

  private static final int MAX_BOARD_BYTES = 1 << 20;
  private static final byte READ = 0;
  private static final byte POST = 1;
  private static final byte ERASE = 2;
  private static final Note NO_NOTE = new Note("", List.of(), 0);

  private final Router router;
  private final RedisKeys keys;
  private final @Nullable MicroClock applicationClock;

  RedisBoards(Router router, RedisKeys firstShard, @Nullable MicroClock applicationClock) {
    this.router = router;
    this.keys = firstShard;
    this.applicationClock = applicationClock;
  }

  @Override
  public CompletableFuture<Page> read(Board board, Page known) {
    return call(0, keys, keys.of(board), READ, known, NO_NOTE);
  }

  @Override
  public CompletableFuture<Page> post(Board board, Note note) {
    return call(0, keys, keys.of(board), POST, Page.BLANK, note);
  }

  /** One key at a time, which works even while a Cluster moves the slot. */
  CompletableFuture<?> erase(int shard, RedisKeys ofShard, List<RedisKey> counts) {
    CompletableFuture<?>[] calls =
        counts.stream()
            .map(key -> call(shard, ofShard, key.bytes(), ERASE, Page.BLANK, NO_NOTE))
            .toArray(CompletableFuture<?>[]::new);
    return CompletableFuture.allOf(calls);
  }

  private CompletableFuture<Page> call(
      int shard, RedisKeys ofShard, byte[] key, byte operation, Page known, Note note) {
    CompletableFuture<Page> answer = new CompletableFuture<>();
    Supplier<Script.Call> call =
        () -> {
          if (answer.isDone()) {
            throw new CancellationException("nobody waits for the call any more");
          }
          RedisKey routing = ofShard.routingKey();
          byte[] argument = argument(operation, known, note);
          return new Script.Call(
              Script.BOARD,
              routing == null
                  ? new byte[][] {key, argument}
                  : new byte[][] {routing.bytes(), key, argument});
        };
    var unused =
        CompletableFuture.completedFuture(call)
            .thenCompose(input -> router.run(shard, input))
            .thenApply(reply -> reply.length == Long.BYTES ? known : page(reply))
            .whenComplete(
                (page, failure) -> {
                  if (failure == null) {
                    answer.complete(page);
                  } else {
                    answer.completeExceptionally(RedisErrors.explain(failure));
                  }
                });
    return answer;
  }

  private byte[] argument(byte operation, Page known, Note note) {
    byte[] id = note.id().getBytes(UTF_8);
    byte[] text =
        note.fields().stream()
            .map(field -> URLEncoder.encode(field, UTF_8))
            .collect(Collectors.joining(" "))
            .getBytes(UTF_8);
    return ByteBuffer.allocate(1 + 5 * Long.BYTES + 2 * Short.BYTES + id.length + text.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putLong(ThreadLocalRandom.current().nextLong() | 1)
        .put(operation)
        .putDouble(applicationClock == null ? 0 : (double) applicationClock.nowMicros())
        .putLong(known.version())
        .putDouble(MAX_BOARD_BYTES)
        .putDouble((double) note.lifeMicros())
        .putShort((short) id.length)
        .put(id)
        .putShort((short) text.length)
        .put(text)
        .array();
  }

  private static Page page(byte[] bytes) {
    ByteBuffer reply = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).position(Long.BYTES);
    long now = (long) reply.getDouble();
    long version = reply.getLong();
    List<Note> notes = new ArrayList<>();
    try {
      while (reply.hasRemaining()) {
        long life = Note.lifeOf((long) reply.getDouble(), now);
        String id = text(reply);
        List<String> fields =
            Stream.of(text(reply).split(" ", -1))
                .map(field -> URLDecoder.decode(field, UTF_8))
                .toList();
        if (life > 0) {
          notes.add(new Note(id, fields, life));
        }
      }
    } catch (BufferUnderflowException | IllegalArgumentException damaged) {
      // The notes before the damage still hold.
    }
    return new Page(version, notes);
  }

  private static String text(ByteBuffer reply) {
    byte[] bytes = new byte[Short.toUnsignedInt(reply.getShort())];
    reply.get(bytes);
    return new String(bytes, UTF_8);
  }
}
