package dev.ratelimit.store.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.store.Check;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.StoreContract;
import dev.ratelimit.support.MicroClock;
import dev.ratelimit.testing.Concurrently;
import dev.ratelimit.testing.FakeClock;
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
  void requestsThatRaceForNewCountsInEitherOrderAreCountedExactly() {
    MemoryStore store = new MemoryStore(new FakeClock(), 100_000);
    Counter counter = checks("3/day", 1).get(0).counter();
    IntFunction<Check> on = id -> new Check(counter, new LimitKey(LimitKey.Kind.USER, "u" + id), 1);

    List<Long> passed =
        Concurrently.run(
            8,
            8,
            thread ->
                IntStream.range(0, 20_000)
                    .mapToObj(
                        i ->
                            List.of(on.apply(2 * i + thread % 2), on.apply(2 * i + 1 - thread % 2)))
                    .filter(pair -> store.decideNow(pair).stream().allMatch(CheckResult::fits))
                    .count());

    assertThat(passed.stream().mapToLong(count -> count).sum()).isEqualTo(60_000);
  }

  @Test
  void aFloodOfCallersIsForgottenWhileAHeavyCallerStaysLimited() {
    Counter counter = checks("5/day", 1).get(0).counter();
    IntFunction<List<Check>> visitor =
        i -> List.of(new Check(counter, new LimitKey(LimitKey.Kind.ADDRESS, "v" + i), 5));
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
