package dev.ratelimit.store.redis.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.limit.TokenBucket;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.StoreCall;
import dev.ratelimit.store.redis.connection.MonotonicClock;
import dev.ratelimit.support.Daemons;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BatcherTest {

  private final List<Batch> sent = new CopyOnWriteArrayList<>();
  private final ScheduledExecutorService timer = Daemons.scheduler("test-");
  private final Batcher batcher = new Batcher((batch, micros) -> sent.add(batch), timer);

  @AfterEach
  void stop() {
    timer.shutdownNow();
  }

  @Test
  void requestsThatArriveDuringACallShareTheNext() {
    submit(4);
    batcher.ended(MonotonicClock.nowMicros(), false);

    assertThat(sent).extracting(batch -> batch.requests().size()).containsExactly(1, 3);
  }

  @Test
  void anInstantFailureDoesNotMakeADistantRedisLookNear() {
    submit(1);
    batcher.ended(MonotonicClock.nowMicros() - 2_000, true);
    submit(1);
    batcher.ended(MonotonicClock.nowMicros(), false);

    submit(2);
    await("a further call, with no reply to the last")
        .until(() -> sent.stream().mapToInt(batch -> batch.requests().size()).sum() == 4);
  }

  private void submit(int count) {
    List<Check> checks =
        List.of(new Check(new Counter("c", new TokenBucket(1, 1, 1)), LimitKey.EVERYONE, 1));
    for (int i = 0; i < count; i++) {
      batcher.submit(new Request(checks, List.of(), Long.MAX_VALUE, new StoreCall()));
    }
  }
}
