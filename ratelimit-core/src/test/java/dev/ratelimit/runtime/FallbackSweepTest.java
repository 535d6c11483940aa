package dev.ratelimit.runtime;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.testing.TestNode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FallbackSweepTest {

  private final TestNode node = new TestNode(policy("p", "10/min"));

  @ParameterizedTest
  @CsvSource({"30, true", "180, false"})
  void afterAnOutageTheFallbackKeepsItsCountsOnlyUntilTheyAreIdle(long seconds, boolean kept) {
    assertThat(spendInAnOutage(10).allowed()).isTrue();
    node.store.answer();
    node.time.advanceMillis(seconds * 1_000);
    assertThat(node.engine.outage()).isNull();

    // A count that has refilled looks like one that was freed, until the clock steps back.
    node.time.stallMillis(-seconds * 1_000);
    assertThat(spendInAnOutage(10).allowed()).isEqualTo(!kept);
  }

  private Reservation spendInAnOutage(long cost) {
    node.store.failWith(StoreException.Reason.CONNECTION);
    Reservation reservation = node.spend("p", "a", cost);
    assertThat(reservation.nearest().source()).isEqualTo(DecisionSource.FALLBACK);
    return reservation;
  }
}
