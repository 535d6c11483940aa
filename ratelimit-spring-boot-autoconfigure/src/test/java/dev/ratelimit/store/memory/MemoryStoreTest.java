package dev.ratelimit.store.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.MicroClock;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreContract;
import dev.ratelimit.store.Subject;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MemoryStoreTest extends StoreContract {

  @Override
  protected Store newStore(MicroClock clock) {
    return new MemoryStore(clock, 1_000);
  }

  @Test
  void aFloodOfCallersIsForgottenWhileAHeavyCallerStaysLimited() {
    Counter counter = checks("5/day", 1).get(0).counter();
    IntFunction<List<Check>> visitor =
        i -> List.of(new Check(counter, new Subject(Subject.Kind.ADDRESS, "v" + i), 5));
    long heavyPassed = 0;
    for (int i = 0; i < 100_000; i++) {
      passing(1, visitor.apply(i));
      heavyPassed += i % 100 == 0 ? passing(5, "5/day") : 0;
    }
    assertThat(heavyPassed).isEqualTo(5);
    long forgotten = IntStream.range(0, 100_000).mapToLong(i -> passing(1, visitor.apply(i))).sum();
    assertThat(forgotten).isGreaterThanOrEqualTo(99_000);
  }
}
