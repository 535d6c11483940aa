package dev.ratelimit.engine;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.testing.TestNode;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds in every consistency mode. */
@ParameterizedClass
@EnumSource(Consistency.class)
class ConsistencyContractTest {

  private final TestNode node;

  ConsistencyContractTest(Consistency mode) {
    node = new TestNode(policy("p", "1000/day").with(mode), policy("tight", "1/day"));
  }

  @Test
  void oneNodeAdmitsExactlyTheLimit() {
    assertThat(IntStream.range(0, 1_500).filter(i -> node.spend("p", "a", 1).allowed()))
        .hasSize(1_000);
  }

  @ParameterizedTest
  @ValueSource(longs = {1_001, Long.MAX_VALUE - 1, Long.MAX_VALUE})
  void aCostAboveTheLimitNeverFitsAndSpendsNothing(long cost) {
    node.spend("p", "a", 1);
    node.spend("p", "a", 1);

    assertThat(node.spend("p", "a", cost).decision().outcome()).isEqualTo(Outcome.NEVER_FITS);
    assertThat(storedAfterShutdown()).isEqualTo(998);
  }

  @Test
  void aPeekSpendsNothing() {
    node.spend("p", "a", 10);

    assertThat(node.decide(AcquireOptions.PEEK, node.charge("p", "a", 1)).allowed()).isTrue();
    assertThat(storedAfterShutdown()).isEqualTo(990);
  }

  @Test
  void aRefusalByAnotherPolicySpendsNothing() {
    for (int i = 0; i < 20; i++) {
      node.decide(AcquireOptions.SPEND, node.charge("p", "a", 1), node.charge("tight", "a", 1));
    }

    assertThat(storedAfterShutdown()).isEqualTo(999);
  }

  @Test
  void cancelledAndSettledCostsAreWhatTheStoreEndsWith() {
    for (int i = 0; i < 20; i++) {
      node.hold("p", "a", 2).cancel().join();
      node.hold("p", "a", 2).settle(1).join();
      node.hold("p", "a", 2).settle(3).join();
    }

    assertThat(storedAfterShutdown()).isEqualTo(1_000 - 20 * 4);
  }

  @Test
  void aRetryAfterTheGivenWaitIsAllowed() {
    node.spend("p", "a", 1_000);
    Decision refusal = node.spend("p", "a", 1).decision();
    node.time.advanceMillis(refusal.retryAfter().toMillis() + 1);

    assertThat(refusal.outcome()).isEqualTo(Outcome.LIMITED);
    assertThat(node.spend("p", "a", 1).allowed()).isTrue();
  }

  private long storedAfterShutdown() {
    node.engine.close();
    return node.stored("p", "a");
  }
}
