package dev.ratelimit.store.redis;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.Verdict;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Keeps counts in Redis, and decides concurrent requests in shared script calls. */
public final class RedisStore implements Store {

  /** Ends the resending of requests that nobody waits for, and so nobody cancels. */
  private static final long RESEND_FOR_MICROS = 5_000_000;

  private final RedisKeys keys;
  private final ScriptRunner script;
  private final Batcher batcher = new Batcher(this::send);
  private final long timeoutMicros;
  private final @Nullable MicroClock applicationClock;

  /** Redis's time minus {@link #monotonicMicros}, never too low; 0 until the first reply. */
  private volatile long serverOffsetMicros;

  /**
   * Does not connect; the first request does.
   *
   * @param timeout how long requests wait, after which a call that reaches Redis charges nothing
   * @param applicationClock the clock to decide by, or null for Redis's own
   */
  public RedisStore(
      RedisConnectionFactory factory,
      String keyPrefix,
      Duration timeout,
      @Nullable MicroClock applicationClock) {
    this.keys = new RedisKeys(keyPrefix);
    this.script = new ScriptRunner(factory, timeout);
    this.timeoutMicros = TimeUnit.MICROSECONDS.convert(timeout);
    this.applicationClock = applicationClock;
  }

  @Override
  public CompletableFuture<List<Verdict>> decide(List<Check> checks) {
    Request request =
        new Request(
            checks, keys.of(checks), monotonicMicros() + timeoutMicros, new CompletableFuture<>());
    batcher.submit(request);
    return request.answer();
  }

  @Override
  public void close() {
    script.close();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback hands on every failure.
  private void send(Batch batch) {
    long sentMicros = monotonicMicros();
    script
        .run(() -> encode(batch))
        .whenComplete(
            (reply, failure) -> {
              if (failure == null) {
                receive(batch, ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN), sentMicros);
              } else {
                batch.fail(RedisErrors.explain(failure));
                batcher.sendNext();
              }
            });
  }

  private byte[][] encode(Batch batch) {
    if (applicationClock != null) {
      return batch.encode(applicationClock.nowMicros(), false, 0);
    }
    long offset = serverOffsetMicros;
    if (offset == 0) {
      return batch.encode(MicroClock.SYSTEM.nowMicros(), true, 0);
    }
    long now = monotonicMicros();
    return batch.encode(now + offset, true, batch.deadlineMicros(now, timeoutMicros) + offset);
  }

  private void receive(Batch batch, ByteBuffer reply, long sentMicros) {
    serverOffsetMicros = (long) reply.getDouble() - sentMicros;
    if (reply.hasRemaining()) {
      // Redis works on the next batch while this one's threads are woken.
      batcher.sendNext();
      batch.complete(reply);
    } else {
      // Redis's clock was not what the call expected, so nothing was charged. Requests that are
      // still waiting go again.
      batch.requests().forEach(this::resend);
      batcher.sendNext();
    }
  }

  private void resend(Request request) {
    if (monotonicMicros() < request.deadlineMicros() + RESEND_FOR_MICROS) {
      batcher.submit(request);
    } else {
      request
          .answer()
          .completeExceptionally(
              new StoreException(StoreException.Reason.TIMEOUT, "a call arrived too late", null));
    }
  }

  private static long monotonicMicros() {
    return System.nanoTime() / 1_000;
  }
}
