package dev.ratelimit.store.redis.batch;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.StoreCall;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.store.redis.connection.MonotonicClock;
import dev.ratelimit.store.redis.connection.RedisErrors;
import dev.ratelimit.store.redis.connection.Script;
import dev.ratelimit.store.redis.keys.RedisKeys;
import dev.ratelimit.support.MicroClock;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The keys that can share a script call: all of them, or on a Cluster those of one slot. */
public final class Shard {
  /** Bounds the resending of background requests, which no caller cancels. */
  private static final long RESEND_FOR_MICROS = 5_000_000;

  private final RedisKeys keys;
  private final Function<Supplier<Script.Call>, CompletableFuture<byte[]>> script;
  private final Batcher batcher;
  private final ServerTracker server = new ServerTracker();
  private final Merger merger = new Merger(this::resend);
  private final long timeoutMicros;
  private final @Nullable MicroClock applicationClock;

  /**
   * Redis's time minus {@link MonotonicClock#nowMicros}, never too low; 0 until the first reply.
   */
  private volatile long serverOffsetMicros;

  public Shard(
      RedisKeys keys,
      Function<Supplier<Script.Call>, CompletableFuture<byte[]>> script,
      Duration timeout,
      @Nullable MicroClock applicationClock,
      ScheduledExecutorService timer) {
    this.batcher = new Batcher(this::sendInTurn, timer);
    this.keys = keys;
    this.script = script;
    this.timeoutMicros = TimeUnit.MICROSECONDS.convert(timeout);
    this.applicationClock = applicationClock;
  }

  public CompletableFuture<List<CheckResult>> decide(List<Check> checks) {
    Request request = request(checks, MonotonicClock.nowMicros() + timeoutMicros);
    batcher.submit(request);
    return request.answer();
  }

  public long serverId() {
    return server.serverId();
  }

  public long lagNanos() {
    return batcher.lagMicros() * 1_000;
  }

  private CompletableFuture<List<CheckResult>> decideAlone(
      List<Check> checks, long deadlineMicros) {
    Request request = request(checks, deadlineMicros);
    Batch batch = new Batch();
    batch.add(request);
    send(batch, MonotonicClock.nowMicros(), answered -> {});
    return request.answer();
  }

  private Request request(List<Check> checks, long deadlineMicros) {
    return new Request(checks, keys.of(checks), deadlineMicros, new StoreCall());
  }

  private void sendInTurn(Batch batch, long sentMicros) {
    send(batch, sentMicros, answered -> batcher.ended(sentMicros, answered));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback hands on every failure.
  private void send(Batch batch, long sentMicros, Consumer<Boolean> ended) {
    // Composing turns an exception, as from a store that is closed, into a failure.
    CompletableFuture.completedFuture(batch)
        .thenCompose(
            unused ->
                script.apply(
                    () -> new Script.Call(Script.DECIDE, encode(batch), server::answeredOn)))
        .whenComplete(
            (reply, failure) -> {
              if (failure == null) {
                receive(
                    batch,
                    ByteBuffer.wrap(reply).position(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN),
                    sentMicros,
                    () -> ended.accept(true));
                return;
              }
              if (RedisErrors.isSlotMoving(failure)) {
                batch
                    .requests()
                    .forEach(
                        request ->
                            new KeyByKey(
                                    request.checks(),
                                    request.answer(),
                                    checks -> decideAlone(checks, request.deadlineMicros()))
                                .proceed());
              } else {
                server.failed();
                batch.fail(RedisErrors.explain(failure));
              }
              ended.accept(false);
            });
  }

  private byte[][] encode(Batch batch) {
    if (!batch.dropAbandoned()) {
      throw new CancellationException("the call timed out or was cancelled before it was sent");
    }
    if (applicationClock != null) {
      return batch.encode(merger, keys.routingKey(), applicationClock.nowMicros(), false, 0);
    }
    long offset = serverOffsetMicros;
    if (offset == 0) {
      return batch.encode(merger, keys.routingKey(), MicroClock.SYSTEM.nowMicros(), true, 0);
    }
    long now = MonotonicClock.nowMicros();
    return batch.encode(
        merger,
        keys.routingKey(),
        now + offset,
        true,
        batch.deadlineMicros(now, timeoutMicros) + offset);
  }

  private void receive(Batch batch, ByteBuffer reply, long sentMicros, Runnable next) {
    serverOffsetMicros = (long) reply.getDouble() - sentMicros;
    if (reply.hasRemaining() && batch.isOneMergedRequest()) {
      // A merged request is almost no work for Redis, so wake the callers first and let the next
      // batch fill up.
      batch.complete(reply);
      next.run();
    } else if (reply.hasRemaining()) {
      // Redis works on the next batch while this one's threads are woken.
      next.run();
      batch.complete(reply);
    } else {
      // Redis's clock was not what the call expected, so nothing was charged. Requests that are
      // still waiting go again.
      batch.requests().forEach(this::resend);
      next.run();
    }
  }

  private void resend(Request request) {
    if (MonotonicClock.nowMicros() < request.deadlineMicros() + RESEND_FOR_MICROS) {
      batcher.submit(request);
    } else {
      request
          .answer()
          .completeExceptionally(
              StoreException.notRun(
                  StoreException.Reason.TIMEOUT, "a call arrived too late", null));
    }
  }
}
