package dev.ratelimit.engine;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.policy.Charge;
import dev.ratelimit.testing.TestNode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Waits for allowance and for a leaky bucket's slot. */
class WaitQueueTest {

  private static final AcquireOptions FIVE_MINUTES =
      AcquireOptions.SPEND.within(Duration.ofMinutes(5));

  private final TestNode node =
      new TestNode(
          policy("p", "1/min"), policy("smooth", "1/s queue 9"), policy("one", "1 concurrent"));

  @Test
  void aWaitEndsWhenTheCostFits() {
    node.spend("p", "a", 1);
    CompletableFuture<Reservation> waiting = node.start(FIVE_MINUTES, node.charge("p", "a", 1));

    node.time.advanceMillis(59_999);
    assertThat(waiting).isNotDone();
    node.time.advanceMillis(1);
    assertThat(waiting).isCompletedWithValueMatching(Reservation::allowed);
  }

  @Test
  void aWaitThatCannotSucceedIsRefusedAtOnce() {
    node.spend("p", "a", 1);

    assertThat(
            node.decide(
                    AcquireOptions.SPEND.within(Duration.ofSeconds(59)), node.charge("p", "a", 1))
                .allowed())
        .isFalse();
    assertThat(node.policy("p").total(false)).isEqualTo(1);
  }

  @Test
  void aCancelledWaitFreesItsPlaceAndSpendsNothingLater() {
    node.spend("p", "a", 1);
    Waiter waiter = new Waiter();
    CompletableFuture<Reservation> waiting =
        node.engine.limiter().acquire(List.of(node.charge("p", "a", 1)), FIVE_MINUTES, waiter);
    assertThat(node.engine.waits().size()).isEqualTo(1);

    waiter.cancel();
    assertThat(waiting).isCompletedWithValueMatching(reservation -> !reservation.allowed());
    assertThat(node.engine.waits().size()).isZero();
    node.time.advanceMillis(61_000);
    assertThat(node.stored("p", "a")).isEqualTo(1);
  }

  @Test
  void aLeakyBucketSpacesRequestsAndTakesBackACancelledSlot() {
    Charge charge = node.charge("smooth", "a", 1);
    node.decide(AcquireOptions.SPEND, charge);
    Waiter leaver = new Waiter();
    var unused = node.engine.limiter().acquire(List.of(charge), AcquireOptions.SPEND, leaver);
    leaver.cancel();
    CompletableFuture<Reservation> next = node.start(AcquireOptions.SPEND, charge);

    node.time.advanceMillis(999);
    assertThat(next).isNotDone();
    node.time.advanceMillis(1);
    assertThat(next).isCompletedWithValueMatching(Reservation::allowed);
  }

  @Test
  void oneKeyFillsAtMostHalfOfTheQueue() {
    node.spend("p", "a", 1);
    node.spend("p", "b", 1);

    assertThat(node.start(FIVE_MINUTES, node.charge("p", "a", 1))).isNotDone();
    assertThat(node.start(FIVE_MINUTES, node.charge("p", "a", 1))).isNotDone();
    assertThat(node.decide(FIVE_MINUTES, node.charge("p", "a", 1)).allowed()).isFalse();
    assertThat(node.start(FIVE_MINUTES, node.charge("p", "b", 1))).isNotDone();
  }

  @Test
  void aWaitForAPermitEndsSoonAfterItsRelease() {
    Reservation holder = node.hold("one", "a", 1);
    CompletableFuture<Reservation> waiting =
        node.start(AcquireOptions.HOLD.within(Duration.ofSeconds(9)), node.charge("one", "a", 1));
    node.time.advanceMillis(1_000);
    assertThat(waiting).isNotDone();

    holder.release().join();
    node.time.advanceMillis(25);
    assertThat(waiting).isCompletedWithValueMatching(Reservation::allowed);
  }
}
