package dev.ratelimit.store.redis.records;

import dev.ratelimit.store.SharedRecords;
import dev.ratelimit.store.redis.connection.Router;
import dev.ratelimit.store.redis.connection.Script;
import dev.ratelimit.store.redis.keys.RedisKey;
import dev.ratelimit.store.redis.keys.RedisKeys;
import dev.ratelimit.support.Futures;
import dev.ratelimit.support.MicroClock;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Calls {@code records.lua}, which describes the format. Record sets are in the first shard. */
public final class RedisRecords implements SharedRecords {

  private static final int MAX_SET_BYTES = 1 << 20;
  private static final int READ = 0;
  private static final int POST = 1;
  private static final int ERASE = 2;
  private static final int MARK = 3;

  private final ScriptCaller first;
  private final RedisOverrides overrides;

  public RedisRecords(Router router, RedisKeys firstShard, @Nullable MicroClock applicationClock) {
    this.first = new ScriptCaller(Script.RECORDS, router, 0, firstShard, applicationClock);
    this.overrides = new RedisOverrides(router, firstShard, applicationClock);
  }

  @Override
  public CompletableFuture<Snapshot> read(RecordSet set, Snapshot known) {
    return call(first, first.keys().of(set), READ, known, null);
  }

  @Override
  public CompletableFuture<Snapshot> post(RecordSet set, Item item) {
    return call(first, first.keys().of(set), POST, Snapshot.BLANK, item);
  }

  @Override
  public CompletableFuture<Snapshot> mark(RecordSet set, String id) {
    return call(first, first.keys().of(set), MARK, Snapshot.BLANK, Item.mark(id));
  }

  @Override
  public RedisOverrides overrides() {
    return overrides;
  }

  /** Reads any key as a record set. The call has no other key, so it needs no hash tag. */
  CompletableFuture<Snapshot> read(byte[] key) {
    return call(first, key, READ, Snapshot.BLANK, null);
  }

  /** One key at a time, which works even while a Cluster moves the slot. */
  public CompletableFuture<?> erase(int shard, RedisKeys ofShard, List<RedisKey> counts) {
    ScriptCaller caller =
        new ScriptCaller(Script.RECORDS, first.router(), shard, ofShard, first.applicationClock());
    return Futures.all(
        counts.stream()
            .map(key -> call(caller, key.bytes(), ERASE, Snapshot.BLANK, null))
            .toList());
  }

  private static CompletableFuture<Snapshot> call(
      ScriptCaller caller, byte[] key, int operation, Snapshot known, @Nullable Item item) {
    byte[] encoded = item == null ? new byte[0] : ItemEncoding.encode(item);
    byte[] rest =
        ByteBuffer.allocate(2 * Long.BYTES + encoded.length)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putLong(known.version())
            .putDouble(MAX_SET_BYTES)
            .put(encoded)
            .array();
    return caller.call(
        operation, List.of(key), rest, reply -> reply.hasRemaining() ? snapshot(reply) : known);
  }

  private static Snapshot snapshot(ByteBuffer reply) {
    long now = (long) reply.getDouble();
    long version = reply.getLong();
    return new Snapshot(
        version,
        now,
        ItemEncoding.decode(reply, now).stream().filter(item -> item.lifeMicros() > 0).toList());
  }
}
