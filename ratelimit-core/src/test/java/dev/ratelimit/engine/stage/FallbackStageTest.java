package dev.ratelimit.engine.stage;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.testing.TestNode;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FallbackStageTest {

  private final TestNode node =
      new TestNode(
          policy("local", "2/day"),
          policy("allow", "2/day").with(OnStoreFailure.ALLOW),
          policy("deny", "2/day").with(OnStoreFailure.DENY));

  @Test
  void eachPolicyFailsInItsOwnWay() {
    node.store.failWith(StoreException.Reason.CONNECTION);

    assertThat(outcomes("local"))
        .containsExactly(Outcome.ALLOWED, Outcome.ALLOWED, Outcome.LIMITED);
    assertThat(outcomes("allow")).containsOnly(Outcome.ALLOWED);
    assertThat(outcomes("deny")).containsOnly(Outcome.STORE_UNAVAILABLE);
  }

  @Test
  void aDenialSpendsNothingLocally() {
    node.store.failWith(StoreException.Reason.CONNECTION);
    node.decide(AcquireOptions.SPEND, node.charge("local", "a", 2), node.charge("deny", "a", 1));

    assertThat(node.spend("local", "a", 2).allowed()).isTrue();
  }

  @Test
  void aFloodThatFillsTheQueueEarnsNoSecondAllowance() {
    node.store.failWith(StoreException.Reason.OVERLOAD);

    assertThat(outcomes("local")).containsOnly(Outcome.STORE_UNAVAILABLE);
  }

  private List<Outcome> outcomes(String policy) {
    return Stream.generate(() -> node.spend(policy, "a", 1).decision().outcome()).limit(3).toList();
  }
}
