package dev.ratelimit.store.redis.records;

import dev.ratelimit.store.redis.connection.RedisErrors;
import dev.ratelimit.store.redis.connection.Router;
import dev.ratelimit.store.redis.connection.Script;
import dev.ratelimit.store.redis.keys.RedisKey;
import dev.ratelimit.store.redis.keys.RedisKeys;
import dev.ratelimit.support.MicroClock;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes unbatched script calls to one shard. The script's argument starts with the call's id, the
 * operation and the time.
 */
record ScriptCaller(
    Script script,
    Router router,
    int shard,
    RedisKeys keys,
    @Nullable MicroClock applicationClock) {

  /** The reader gets the reply after the call's id. A call that has timed out is not sent. */
  <T> CompletableFuture<T> call(
      int operation, List<byte[]> ownKeys, byte[] rest, Function<ByteBuffer, T> reader) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    Supplier<Script.Call> call =
        () -> {
          if (answer.isDone()) {
            throw new CancellationException(
                "the call timed out or was cancelled before it was sent");
          }
          List<byte[]> input = new ArrayList<>(ownKeys);
          RedisKey routing = keys.routingKey();
          if (routing != null) {
            input.add(0, routing.bytes());
          }
          input.add(argument(operation, rest));
          return new Script.Call(script, input.toArray(byte[][]::new), connection -> {});
        };
    var unused =
        CompletableFuture.completedFuture(call)
            .thenCompose(input -> router.run(shard, input))
            .thenApply(
                reply ->
                    reader.apply(
                        ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN).position(Long.BYTES)))
            .whenComplete(
                (result, failure) -> {
                  if (failure == null) {
                    answer.complete(result);
                  } else {
                    answer.completeExceptionally(RedisErrors.explain(failure));
                  }
                });
    return answer;
  }

  private byte[] argument(int operation, byte[] rest) {
    return ByteBuffer.allocate(1 + 2 * Long.BYTES + rest.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putLong(ThreadLocalRandom.current().nextLong() | 1)
        .put((byte) operation)
        .putDouble(applicationClock == null ? 0 : (double) applicationClock.nowMicros())
        .put(rest)
        .array();
  }
}
