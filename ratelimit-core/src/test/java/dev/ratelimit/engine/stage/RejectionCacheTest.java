package dev.ratelimit.engine.stage;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.engine.AcquireOptions;
import dev.ratelimit.engine.DecisionSource;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.testing.TestNode;
import org.junit.jupiter.api.Test;

class RejectionCacheTest {

  private final TestNode node = new TestNode(policy("p", "5/6s").pro("20/6s"));

  @Test
  void aRefusalIsRepeatedWithoutTheStoreForOneSecondAtMost() {
    node.spend("p", "a", 5);
    assertThat(sourceOfRefusal(1)).isEqualTo(DecisionSource.STORE);
    int calls = node.store.calls();

    node.time.advanceMillis(949);
    assertThat(node.spend("p", "a", 1).decision().retryAfter()).hasMillis(251);
    assertThat(node.store.calls()).isEqualTo(calls);

    node.time.advanceMillis(51);
    assertThat(sourceOfRefusal(1)).isEqualTo(DecisionSource.STORE);
  }

  @Test
  void oneRequestRefreshesAnEntryWhileTheOthersUseIt() {
    node.spend("p", "a", 5);
    node.spend("p", "a", 5);
    node.time.advanceMillis(950);
    node.store.holdReplies();

    assertThat(node.start(AcquireOptions.SPEND, node.charge("p", "a", 5))).isNotDone();
    assertThat(sourceOfRefusal(5)).isEqualTo(DecisionSource.LOCAL);
  }

  @Test
  void aRefusalEndsTheMomentThatTheCostFits() {
    node.spend("p", "a", 5);
    node.time.advanceMillis(700);
    assertThat(node.spend("p", "a", 1).allowed()).isFalse();

    node.time.advanceMillis(500);
    assertThat(node.spend("p", "a", 1).allowed()).isTrue();
  }

  @Test
  void aRefusalSaysNothingAboutALowerCostOrAnotherTier() {
    node.spend("p", "a", 3);
    assertThat(node.spend("p", "a", 5).allowed()).isFalse();

    assertThat(node.spend("p", "a", 2).allowed()).isTrue();
    assertThat(
            node.decide(AcquireOptions.SPEND, node.policy("p").charge(new Caller("a", "pro"), 5))
                .allowed())
        .isTrue();
  }

  @Test
  void aRefundEndsARefusal() {
    Reservation paid = node.hold("p", "a", 5);
    assertThat(node.spend("p", "a", 1).allowed()).isFalse();

    paid.cancel().join();
    assertThat(node.spend("p", "a", 1).allowed()).isTrue();
  }

  private DecisionSource sourceOfRefusal(long cost) {
    Reservation refusal = node.spend("p", "a", cost);
    assertThat(refusal.allowed()).isFalse();
    return refusal.nearest().source();
  }
}
