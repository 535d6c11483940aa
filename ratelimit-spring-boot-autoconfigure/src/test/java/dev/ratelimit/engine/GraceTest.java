package dev.ratelimit.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Subject;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class GraceTest {

  @Test
  void aRequestThatHasUsedUpItsExtensionGetsNoOtherForTheNextShard() {
    Store silent = mock();
    when(silent.shardCount()).thenReturn(2);
    when(silent.shardOf(any())).then(call -> Integer.parseInt(call.<Subject>getArgument(0).id()));
    when(silent.decide(any())).then(call -> new CompletableFuture<>());
    // The node seems to stall each time that the request wakes up.
    Thread request = Thread.currentThread();
    AtomicInteger wakings = new AtomicInteger();
    when(silent.lagNanos())
        .then(
            call -> {
              wakings.addAndGet(request.equals(Thread.currentThread()) ? 1 : 0);
              return Long.MAX_VALUE;
            });

    try (Events events = new Events(event -> {});
        StoreGuard guard =
            new StoreGuard(silent, Duration.ofMillis(100), new EngineListener() {}, events)) {
      Grace grace = new Grace();
      assertThat(guard.decide(checksOn(0), grace)).isNull();
      wakings.set(0);

      assertThat(guard.decide(checksOn(1), grace)).isNull();
      assertThat(wakings).hasValueLessThanOrEqualTo(2);
    }
  }

  private static List<Check> checksOn(int shard) {
    return List.of(new Check(Census.NODES, new Subject(Subject.Kind.CALLER, "" + shard), 1));
  }
}
