package dev.ratelimit.store.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.limit.Concurrency;
import dev.ratelimit.limit.SlidingLog;
import dev.ratelimit.store.Check;
import dev.ratelimit.store.Counter;
import dev.ratelimit.store.LimitKey;
import dev.ratelimit.testing.ManualTime;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EvictionTest {
  private static final long MAX_BYTES = 300_000;
  private static final Counter LOG = new Counter("log", new SlidingLog(100, 3_600_000_000L));

  private final MemoryStore store =
      new MemoryStore(new ManualTime(), new MemoryLimits(1_000_000, MAX_BYTES));

  @Test
  void aFloodStaysWithinTheBytesAndDisplacesNoExhaustedCallerBanOrPermit() {
    Counter permits = new Counter("permits", new Concurrency(1));
    List<Check> kept =
        List.of(
            new Check(LOG, key("exhausted"), 100),
            new Check(Counter.ban("p", 3_600_000_000L), key("banned"), 1),
            new Check(permits, key("holder"), Check.Action.SPEND, 1, 7));
    assertThat(kept).allMatch(this::fits);

    for (int caller = 0; caller < 5_000; caller++) {
      for (int request = 0; request < 40; request++) {
        fits(new Check(LOG, key("visitor" + caller), 1));
      }
      assertThat(store.usage().bytes()).isLessThanOrEqualTo(MAX_BYTES);
    }

    assertThat(kept).noneMatch(this::fits);
    assertThat(store.usage().keys() + store.usage().droppedCounts()).isGreaterThanOrEqualTo(5_003);
  }

  @Test
  void clearingGivesBackEveryByte() {
    IntStream.range(0, 5_000).forEach(i -> fits(new Check(LOG, key("visitor" + i % 2_000), 1)));

    store.clear();

    assertThat(store.usage().bytes()).isZero();
  }

  private boolean fits(Check check) {
    return store.decideNow(List.of(check)).get(0).fits();
  }

  private static LimitKey key(String id) {
    return new LimitKey(LimitKey.Kind.CALLER, id);
  }
}
