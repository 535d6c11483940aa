package dev.ratelimit.engine;

import static dev.ratelimit.testing.TestPolicy.policy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision.Outcome;
import dev.ratelimit.policy.OnStoreFailure;
import dev.ratelimit.store.StoreException;
import dev.ratelimit.testing.TestNode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PermitsTest {

  private final TestNode node = new TestNode(policy("p", "1 concurrent").with(OnStoreFailure.DENY));

  @Test
  void aHeldPermitOutlivesItsLeaseUntilItIsReleased() {
    Reservation held = node.hold("p", "a", 1);
    node.time.advanceMillis(120_000);
    assertThat(node.stored("p", "a")).isZero();

    held.release().join();
    assertThat(node.stored("p", "a")).isEqualTo(1);
  }

  @Test
  void aPermitWhoseReplyCameTooLateIsReleased() {
    node.store.holdReplies();
    CompletableFuture<Reservation> late = node.start(AcquireOptions.HOLD, node.charge("p", "a", 1));
    node.time.advanceMillis(300);
    assertThat(late.join().decision().outcome()).isEqualTo(Outcome.STORE_UNAVAILABLE);

    node.store.answer();
    node.time.advanceMillis(500);
    assertThat(node.hold("p", "a", 1).allowed()).isTrue();
  }

  @Test
  void aReleaseDuringAnOutageArrivesAfterIt() {
    Reservation held = node.hold("p", "a", 1);
    node.store.failWith(StoreException.Reason.CONNECTION);
    held.release().join();
    node.time.advanceMillis(1_000);

    node.store.answer();
    node.time.advanceMillis(500);
    assertThat(node.stored("p", "a")).isEqualTo(1);
  }

  @Test
  void shutdownReleasesAnyNumberOfPermits() {
    List<Reservation> held =
        IntStream.range(0, 30_000).mapToObj(i -> node.hold("p", "key-" + i, 1)).toList();
    node.engine.close();

    assertThat(held).allMatch(Reservation::allowed);
    assertThat(IntStream.range(0, 30_000).mapToLong(i -> node.stored("p", "key-" + i)).sum())
        .isEqualTo(30_000);
  }
}
