package dev.ratelimit.engine.stage;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.testing.TestNode;
import org.junit.jupiter.api.Test;

class UncountedStageTest {

  private final TestNode node =
      new TestNode(policy("p", "9/day"), policy("open", "unlimited"), policy("shut", "blocked"));

  @Test
  void aBlockedTierRefusesWithoutTheStore() {
    int calls = node.store.calls();

    assertThat(
            node.decide(AcquireOptions.SPEND, node.charge("p", "a", 1), node.charge("shut", "a", 1))
                .decision()
                .outcome())
        .isEqualTo(Outcome.BLOCKED);
    assertThat(node.store.calls()).isEqualTo(calls);
  }

  @Test
  void anUnlimitedTierLeavesTheDecisionToTheOthers() {
    assertThat(
            node.decide(AcquireOptions.SPEND, node.charge("open", "a", 1), node.charge("p", "a", 1))
                .decision()
                .remaining())
        .isEqualTo(8);
    assertThat(node.policy("open").total(true)).isEqualTo(1);
  }
}
