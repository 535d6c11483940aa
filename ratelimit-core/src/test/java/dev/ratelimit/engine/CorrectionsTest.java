package dev.ratelimit.engine;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.testing.TestNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CorrectionsTest {

  private final TestNode node =
      new TestNode(
          policy("rate", "10/hour"),
          policy("quota", "10/month"),
          policy("shadow", "10/hour").shadow(),
          policy("banning", "10/hour").banAfter(1));
  private final Corrections corrections = new Corrections(node.engine.limiter());

  @ParameterizedTest
  @ValueSource(strings = {"rate", "quota", "shadow"})
  void aRefundLowersTheCountButNotBelowZero(String policy) {
    node.spend(policy, "a", 6);

    corrections.refund(node.charge(policy, "a", 4)).join();
    assertThat(node.stored(policy, "a")).isEqualTo(8);

    corrections.refund(node.charge(policy, "a", 4)).join();
    assertThat(node.stored(policy, "a")).isEqualTo(10);
  }

  @ParameterizedTest
  @ValueSource(strings = {"rate", "quota", "shadow"})
  void anAddedCostCountsEvenBeyondTheLimit(String policy) {
    corrections.add(node.charge(policy, "a", 13)).join();
    corrections.refund(node.charge(policy, "a", 4)).join();

    assertThat(node.stored(policy, "a")).isEqualTo(1);
  }

  @Test
  void aBannedCallerIsRefundedAndStaysBanned() {
    node.spend("banning", "a", 10);
    node.spend("banning", "a", 1);

    corrections.refund(node.charge("banning", "a", 4)).join();

    assertThat(node.stored("banning", "a")).isEqualTo(4);
    assertThat(node.spend("banning", "a", 1).decision().outcome()).isEqualTo(Outcome.BANNED);
  }
}
