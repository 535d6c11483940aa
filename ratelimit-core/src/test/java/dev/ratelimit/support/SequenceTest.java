package dev.ratelimit.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SequenceTest {

  @Test
  void anyNumberOfStepsRunInOrderAfterOneThatFails() {
    Sequence sequence = new Sequence();
    CompletableFuture<Integer> first = new CompletableFuture<>();
    AtomicInteger ran = new AtomicInteger();
    var unused = sequence.next(() -> first);
    List<CompletableFuture<Integer>> later =
        Stream.generate(
                () -> sequence.next(() -> CompletableFuture.completedFuture(ran.getAndIncrement())))
            .limit(50_000)
            .toList();
    assertThat(ran).hasValue(0);

    first.completeExceptionally(new IllegalStateException());
    assertThat(later.stream().map(step -> step.getNow(-1)))
        .isEqualTo(IntStream.range(0, 50_000).boxed().toList());
  }
}
