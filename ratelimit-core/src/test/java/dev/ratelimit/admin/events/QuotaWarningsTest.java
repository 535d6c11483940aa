package dev.ratelimit.admin.events;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.testing.TestNode;
import dev.ratelimit.testing.TestPolicy;
import java.util.List;
import org.junit.jupiter.api.Test;

class QuotaWarningsTest {

  private static final TestPolicy QUOTA = policy("p", "100/month");

  private final TestNode node = new TestNode(QUOTA);

  @Test
  void anEstimateDoesNotUseUpTheWarning() {
    node.hold("p", "a", 85).settle(1).join();
    assertThat(warnings(node)).isEmpty();

    node.spend("p", "a", 79);
    assertThat(warnings(node))
        .extracting(RateLimitEvent.QuotaNearlyUsed::remaining)
        .containsExactly(20L);
  }

  @Test
  void aSettlementThatCrossesTheThresholdWarns() {
    node.hold("p", "a", 1).settle(90).join();

    assertThat(warnings(node)).hasSize(1);
  }

  @Test
  void oneNodeWarnsAndNoneAsksTheStoreAgain() {
    TestNode other = new TestNode(node, QUOTA);
    node.spend("p", "a", 80);
    other.spend("p", "a", 1);
    node.time.advanceMillis(600_000);
    int calls = node.store.calls();
    node.spend("p", "a", 1);
    other.spend("p", "a", 1);

    assertThat(node.store.calls()).isEqualTo(calls + 2);
    assertThat(warnings(node)).hasSize(1);
    assertThat(warnings(other)).isEmpty();
  }

  private static List<RateLimitEvent.QuotaNearlyUsed> warnings(TestNode node) {
    return node.events(RateLimitEvent.QuotaNearlyUsed.class);
  }
}
