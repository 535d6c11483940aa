package dev.ratelimit.engine.stage;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.policy.Charge;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.store.CheckResult;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.testing.TestNode;
import org.junit.jupiter.api.Test;

class ShardSplitStageTest {

  private final TestNode node =
      new TestNode(
          2,
          policy("wide", "9/day, 9 concurrent"),
          policy("minute", "1/min"),
          policy("hour", "1/hour"));

  @Test
  void aRefusalInOneShardRollsBackTheOther() {
    Charge[] both = {node.charge("wide", "a", 1), node.charge("minute", "b", 1)};

    assertThat(node.decide(AcquireOptions.HOLD, both).allowed()).isTrue();
    assertThat(node.decide(AcquireOptions.HOLD, both).allowed()).isFalse();
    assertThat(node.decide(AcquireOptions.PEEK, both[0]).nearest().checks())
        .extracting(CheckResult::remaining)
        .containsExactly(8L, 8L);
  }

  @Test
  void aFailedShardDoesNotReplaceAnEarlierRefusal() {
    TestNode strict =
        new TestNode(
            2, policy("fast", "1/100ms"), policy("deny", "9/day").with(OnStoreFailure.DENY));
    strict.spend("fast", "a", 1);
    strict.store.failWith(StoreException.Reason.CONNECTION);
    strict.spend("deny", "b", 1);
    strict.store.answer();

    assertThat(
            strict
                .decide(
                    AcquireOptions.SPEND,
                    strict.charge("fast", "a", 1),
                    strict.charge("deny", "b", 1))
                .decision()
                .outcome())
        .isEqualTo(Decision.Outcome.LIMITED);
  }

  @Test
  void aRefusalGivesTheLongestWaitOfAllShards() {
    Charge[] both = {node.charge("minute", "a", 1), node.charge("hour", "b", 1)};
    node.decide(AcquireOptions.SPEND, both);

    assertThat(node.decide(AcquireOptions.SPEND, both).decision().retryAfter()).hasHours(1);
  }
}
